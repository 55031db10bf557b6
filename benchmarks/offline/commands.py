"""The command line as a whole: start-up, what `track` adds to its work, and memory on long bags.

python -m benchmarks.offline.commands
"""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bitrack_ros.cli.console import print_table
from bitrack_ros.media.scene import Scene

BITRACK = "-m", "bitrack_ros.cli"
REPEATS = 5

# The least that a program does to track in a video. It prints the CPU time without its imports.
BARE_LOOP = """
import sys, time, cv2
from bitrack_ros import Tracker
start = time.process_time()
video, tracker = cv2.VideoCapture(sys.argv[1]), Tracker()
tracker.init(video.read()[1], map(float, sys.argv[2].split(",")))
while (image := video.read()[1]) is not None:
    tracker.update(image)
print(time.process_time() - start)
"""

# A process's peak starts at its parent's size, so a small parent has to stand in between.
PEAK_KILOBYTES = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    output: str


def cost(*words: object) -> Cost:
    """Of one Python process, with BLAS on one thread."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    start = time.perf_counter()
    command = [sys.executable, *map(str, words)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu_seconds, output)


def roi_of(scene: Scene) -> str:
    return ",".join(map(str, scene.box(0)))


def start_up(folder: Path) -> None:
    scene = Scene(1)
    video = scene.save(folder / "one frame")
    out = "--out", folder / "out", "--overwrite"
    cost(*BITRACK, "convert", video, folder / "bag")
    commands = {
        "python": ("-c", ""),
        "python, importing Tracker": ("-c", "from bitrack_ros import Tracker"),
        "bitrack --help": (*BITRACK, "--help"),
        "bitrack track, video": (*BITRACK, "track", video, "--roi", roi_of(scene), *out),
        "bitrack track, bag": (*BITRACK, "track", folder / "bag", "--roi", roi_of(scene), *out),
        "bitrack eval": (*BITRACK, "eval", video, *out),
    }
    rows = [["Start-up, on one frame", "Seconds", "CPU seconds"]]
    for name, words in commands.items():
        costs = []
        for _ in range(REPEATS):
            shutil.rmtree(folder / "out", ignore_errors=True)
            costs.append(cost(*words))
        rows.append([name, *(f"{median(one[n] for one in costs):.2f}" for n in (0, 1))])
    print_table(rows)


def overhead(folder: Path) -> None:
    scene = Scene(1000)
    video, roi = scene.save(folder / "long") / "video.mp4", roi_of(scene)
    track = *BITRACK, "track", video, "--roi", roi, "--out", folder / "out", "--overwrite"
    rows = [["track on 1,000 frames, CPU s", "Bare loop", "Ratio", "Loop without imports", "Ratio"]]
    # Both run at once on one core, so that whatever else the machine does slows them alike.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    for _ in range(REPEATS):
        with ThreadPoolExecutor() as pool:
            whole, bare = pool.map(
                lambda words: cost(*words), (track, ("-c", BARE_LOOP, video, roi))
            )
        ours = whole.cpu_seconds
        others = (f"{n:.2f}" for t in (bare.cpu_seconds, float(bare.output)) for n in (t, ours / t))
        rows.append([f"{ours:.2f}", *others])
    os.sched_setaffinity(0, cores)
    print_table(rows)


def memory(folder: Path) -> None:
    peaks: dict[str, list[float]] = {}
    for frames in (200, 2000):
        scene = Scene(frames, (320, 240))
        video = scene.save(folder / str(frames))
        out = "--out", folder / "out", "--overwrite"
        for storage in ("mcap", "sqlite3"):
            bag = folder / f"{storage}{frames}"
            for words in (
                ("convert", video, bag, "--storage", storage),
                ("track", bag, "--roi", roi_of(scene), "--video", "--bag", *out),
                ("eval", bag, *out),
            ):
                peak = int(cost("-c", PEAK_KILOBYTES, *BITRACK, *words).output) / 1024
                peaks.setdefault(f"{words[0]}, {storage}", []).append(peak)
    rows = [[name, f"{a:.0f}", f"{b:.0f}", f"{b / a:.2f}"] for name, (a, b) in peaks.items()]
    print_table([["Peak memory, MB", "200 frames", "2,000 frames", "Ratio"], *rows])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, overhead, memory)}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
        print(flush=True)
