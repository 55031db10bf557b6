"""Measures accuracy, the mask, loss and re-detection, for methods or for ablations of `fusion`."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.default_tracker import trials
from benchmarks.default_tracker.footage import Material, command_line, for_each
from benchmarks.default_tracker.variants import VARIANTS
from bitrack_ros import Estimate, Tracker
from bitrack_ros.cli.console import print_table
from bitrack_ros.core.config import METHODS
from bitrack_ros.core.geometry import Box

TRIALS = {one.__name__: one for one in (trials.clean, trials.partial, trials.absent, trials.away)}


def start_method(method: str, frame: np.ndarray, box: Box) -> Callable[[np.ndarray], Estimate]:
    tracker = Tracker(method)
    tracker.init(frame, box)
    return tracker.update


def measure(arguments: argparse.Namespace, material: Material) -> list[tuple[str, str, float]]:
    """(tracker, figure, value) of every trial. All trackers meet the same cases."""
    clip, results = material.clip(), []
    for tracker in arguments.trackers:
        start = VARIANTS.get(tracker, partial(start_method, tracker))
        for name in arguments.trials:
            for repeat in range(arguments.repeats if name in ("partial", "absent") else 1):
                random = np.random.default_rng([repeat, material.number, list(TRIALS).index(name)])
                figures = TRIALS[name](start, clip, material, random)
                results += [(tracker, *figure) for figure in figures.items()]
    return results


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--trackers", nargs="+", choices=[*METHODS, *VARIANTS], default=["fusion"])
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--repeats", type=int, default=3, help="of partial and absent")
    arguments = parser.parse_args()
    table = {}
    for results in for_each(partial(measure, arguments), arguments):
        for tracker, figure, value in results:
            table.setdefault(figure, {}).setdefault(tracker, []).append(value)
    rows = [[name, *(f"{np.mean(one):.3f}" for one in row.values())] for name, row in table.items()]
    print_table([["", *arguments.trackers], *rows])


if __name__ == "__main__":
    main()
