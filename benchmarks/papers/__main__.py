"""Reproduces the experiments of both published methods, and prints their tables."""

import argparse
import os
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy reads it on import.

import cv2

from benchmarks.papers import absence, accuracy, speed
from benchmarks.papers.clips import load_clips
from bitrack_ros.cli.console import print_table
from bitrack_ros.core.errors import BitrackError

EXPERIMENTS = {
    "bi2dpca": accuracy.bi2dpca,
    "shipped": accuracy.shipped,
    "lda2d": accuracy.lda2d,
    "ablations": accuracy.ablations,
    "damaged": accuracy.damaged,
    "absence": absence.absences,
    "update": speed.update_times,
    "speed": speed.frame_times,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
    parser.add_argument("data", type=Path, help="holds paper_sequences/, sequences/ and peers/")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    calls = EXPERIMENTS | {"speed": partial(speed.frame_times, weights=arguments.data / "peers")}
    try:
        clips = load_clips(arguments.data)
        for name in arguments.only:
            print(f"\n{EXPERIMENTS[name].__doc__}", flush=True)
            print_table(list(calls[name](clips)))
    except BitrackError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
