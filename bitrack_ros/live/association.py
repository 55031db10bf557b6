"""Which running track a box without an id belongs to."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from bitrack_ros.core.geometry import Box, overlap

SAME_OBJECT = 0.7
"""Boxes that overlap this much show one object, whatever class the detector gives them."""
SENIORITY = 0.25
"""An older track left without a box takes one that it fits this nearly as well as a younger does.
So of two tracks on one object the same one wins each time, and the object keeps its first id."""


class Labelled(NamedTuple):
    box: Box
    label: str


def match(
    boxes: Mapping[int, Labelled], tracks: Mapping[str, Labelled], min_overlap: float
) -> dict[int, str]:
    """The one-to-one pairing with the most overlap in all. `tracks` has the oldest first."""
    if not boxes or not tracks:
        return {}
    fits = np.array(
        [[_fit(box, track, min_overlap) for track in tracks.values()] for box in boxes.values()]
    )
    pairs = zip(*linear_sum_assignment(fits, maximize=True), strict=True)
    columns = {row: column for row, column in pairs if fits[row, column] > 0}
    for row, column in columns.items():
        as_good = np.flatnonzero(fits[row, :column] > max(fits[row, column] - SENIORITY, 0))
        columns[row] = next((older for older in as_good if older not in columns.values()), column)
    box_keys, track_ids = list(boxes), list(tracks)
    return {box_keys[row]: track_ids[column] for row, column in columns.items()}


def on_any(box: Box, others: Iterable[Box], share: float = SAME_OBJECT) -> bool:
    return any(overlap(box, other) >= share for other in others)


def _fit(box: Labelled, track: Labelled, min_overlap: float) -> float:
    shared = overlap(box.box, track.box)
    other_class = box.label and track.label and box.label != track.label
    return shared if shared >= max(min_overlap, SAME_OBJECT if other_class else 0) else 0.0
