"""One tracker on one case, reduced to named figures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from time import process_time

import numpy as np

from benchmarks.default_tracker import cases
from benchmarks.default_tracker.cases import Shot
from benchmarks.default_tracker.footage import Clip, Material
from bitrack_ros import Estimate, Status
from bitrack_ros.core.geometry import Box, Pose, overlap
from bitrack_ros.evaluation.metrics import Scores
from bitrack_ros.media.drawing import frame_mask

Start = Callable[[np.ndarray, Box], Callable[[np.ndarray], Estimate]]
"""Takes the first frame and box, and gives the function that updates."""
Figures = dict[str, float]

_GRACE = 5
_FOUND_OVERLAP = 0.3


def clean(start: Start, clip: Clip, material: Material, random: np.random.Generator) -> Figures:
    """The footage as it is. Its own occlusions count as wrongly masked."""
    _, estimates, seconds = zip(*_run(start, cases.untouched(clip)), strict=True)
    boxes = np.array([clip.boxes[0], *(estimate.box for estimate in estimates)])
    shares = [one.hidden_share for one in estimates if one.status is not Status.LOST]
    return {
        "AUC": Scores.of(boxes, clip.boxes).auc,
        "masked with no occluder": np.mean(shares),
        "ms a frame": 1e3 * np.mean(seconds),
    }


def midway(start: Start, clip: Clip, material: Material, random: np.random.Generator) -> Figures:
    """Every second of 200 frames, from anywhere and in either direction, with a shifted box."""
    frames, truth = cases.excerpt(clip, 200, random)
    step = random.choice([2, -2])
    frames, truth = frames[::step], truth[::step]
    first = truth[0] + [*(random.uniform(-0.03, 0.03, 2) * truth[0, 2:]), 0, 0]
    update = start(frames[0], tuple(first.tolist()))
    boxes = np.array([first, *(update(frame).box for frame in frames[1:])])
    return {"AUC from midway": Scores.of(boxes, truth).auc}


def light(start: Start, clip: Clip, material: Material, random: np.random.Generator) -> Figures:
    clip, figures = cases.excerpt(clip, 2 * cases.LEAD_IN, random), {}
    for gain in 0.5, 1, 1.5:
        after = [
            one for shot, one, _ in _run(start, cases.relit(clip, gain)) if shot.phase == "after"
        ]
        lost = [one.status is Status.LOST for one in after]
        figures[f"gain {gain}: lost"] = np.mean(lost)
        if shares := [one.hidden_share for one in after if one.status is not Status.LOST]:
            figures[f"gain {gain}: masked"] = np.mean(shares)
    return figures


def partial(start: Start, clip: Clip, material: Material, random: np.random.Generator) -> Figures:
    run = _run(start, cases.partly_hidden(clip, material.donor(random), random))
    staying = [(shot, estimate) for shot, estimate, _ in run if shot.phase == "staying"]
    return {
        "mask IoU, in the true box": np.mean([_mask_overlap(*pair, False) for pair in staying]),
        "mask IoU, in its own box": np.mean([_mask_overlap(*pair, True) for pair in staying]),
        "box IoU while part is hidden": np.mean([_overlap(*pair) for pair in staying]),
    }


def absent(start: Start, clip: Clip, material: Material, random: np.random.Generator) -> Figures:
    figures = {}
    for name, case in (("covered", cases.covered), ("cut", cases.cut_away)):
        lost, found, seconds = _absence(start, case(clip, material.donor(random), random))
        figures |= _cost(name, seconds)
        figures[f"{name}: lost before"] = np.mean(lost["before"])
        figures[f"{name}: lost while absent"] = np.mean(lost["absent"][_GRACE:])
        figures[f"{name}: found in 15 frames"] = found
    return figures


def away(start: Start, clip: Clip, material: Material, random: np.random.Generator) -> Figures:
    donors = [material.donor(random) for _ in range(18)]
    lost, found, seconds = _absence(start, cases.long_away(clip, donors, random))
    figures = {"away: claimed": 1 - np.mean(lost["absent"]), "away: found in 60 frames": found}
    return figures | _cost("away", seconds)


def _cost(case: str, seconds: dict[bool, list[float]]) -> Figures:
    if not (seconds[True] and seconds[False]):
        return {}
    return {f"{case}: cost of a lost frame": np.mean(seconds[True]) / np.mean(seconds[False])}


def _run(start: Start, shots: Iterator[Shot]) -> Iterable[tuple[Shot, Estimate, float]]:
    first = next(shots)
    update = start(first.image, tuple(first.box.tolist()))
    for shot in shots:
        began = process_time()
        yield shot, update(shot.image), process_time() - began


def _absence(start: Start, shots: Iterator[Shot]) -> tuple[dict, bool, dict]:
    """Whether each frame was lost, by phase; whether it was found; and times, by whether lost."""
    lost, seconds = defaultdict(list), defaultdict(list)
    for shot, estimate, took in _run(start, shots):
        lost[shot.phase].append(estimate.status is Status.LOST)
        seconds[estimate.status is Status.LOST].append(took)
        if shot.phase == "after" and _overlap(shot, estimate) > _FOUND_OVERLAP:
            return lost, True, seconds
    return lost, False, seconds


def _overlap(shot: Shot, estimate: Estimate) -> float:
    return 0.0 if estimate.status is Status.LOST else overlap(estimate.box, tuple(shot.box))


def _mask_overlap(shot: Shot, estimate: Estimate, in_own_box: bool) -> float:
    """Against the occluder's pixels inside the true box, or inside the tracker's own."""
    if _overlap(shot, estimate) == 0:
        return 0.0
    whole = np.ones_like(estimate.occlusion_mask)
    box = estimate if in_own_box else Estimate.at(Pose.of_box(shot.box), 1, Status.OCCLUDED, whole)
    hidden = shot.cover & (frame_mask(shot.image.shape, [replace(box, occlusion_mask=whole)]) > 0)
    masked = frame_mask(shot.image.shape, [estimate]) > 0
    return np.count_nonzero(masked & hidden) / max(np.count_nonzero(masked | hidden), 1)
