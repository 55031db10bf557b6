"""Cost and accuracy on the same footage at 640x360 and at 3840x2160."""

from time import process_time

import cv2
import numpy as np

from benchmarks.default_tracker.footage import Clip, Material, command_line, for_each
from bitrack_ros import Tracker
from bitrack_ros.cli.console import print_table
from bitrack_ros.evaluation.metrics import Scores

SIZES = (640, 360), (3840, 2160)
_FRAMES = 120
_SMALL_SIDE = 60


def measure(material: Material) -> list[float]:
    """The target's side at the smaller size, then AUC and seconds a frame at each size."""
    clip = material.clip(_FRAMES)
    boxes = clip.boxes * np.tile(np.divide(SIZES[0], clip.frames[0].shape[1::-1]), 2)
    frames = [cv2.resize(frame, SIZES[0], interpolation=cv2.INTER_AREA) for frame in clip.frames]
    figures = [figure for size in SIZES for figure in _track(Clip(frames, boxes), size)]
    return [np.sqrt(boxes[0, 2:].prod()), *figures]


def _track(clip: Clip, size: tuple[int, int]) -> tuple[float, float]:
    truth, tracker, seconds = clip.boxes * size[0] / SIZES[0][0], Tracker(), 0.0
    image = cv2.resize(clip.frames[0], size)
    boxes = [tracker.init(image, truth[0]).box]
    for frame in clip.frames[1:]:
        cv2.resize(frame, size, dst=image)
        began = process_time()
        boxes.append(tracker.update(image).box)
        seconds += process_time() - began
    return Scores.of(np.array(boxes), truth).auc, seconds / (len(boxes) - 1)


def main() -> None:
    results = np.array(for_each(measure, command_line(__doc__).parse_args()))
    small = results[:, 0] < _SMALL_SIDE
    rows = [["targets", "sequences", "AUC at 640", "AUC at 3840", "cost, 3840 / 640"]]
    for name, chosen in (("small", small), ("large", ~small)):
        _, auc, seconds, large_auc, large_seconds = results[chosen].mean(axis=0)
        figures = f"{auc:.3f}", f"{large_auc:.3f}", f"{large_seconds / seconds:.2f}"
        rows.append([name, str(chosen.sum()), *figures])
    print_table(rows)


if __name__ == "__main__":
    main()
