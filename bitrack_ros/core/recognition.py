"""Whether a pose still shows the target.

A search always finds a best candidate, and its cost says little about it. Fine detail is a second
witness, which light does not sway.
"""

from typing import NamedTuple

import numpy as np

from bitrack_ros.core.detail import correlation, detail_at, find, local_correlation
from bitrack_ros.core.geometry import Pose

# Levels of familiarity. On other footage, the best candidate seldom reaches the first.
FAMILIAR = 0.3
TRUSTED = 0.45
RECOGNISED = 0.5
CERTAIN = 0.7

PATIENCE = 150
"""For how many frames on end an unfamiliar target is followed."""

_LONG_TERM_FRAMES = 300
_RECENT_RATE = 0.3
_FAMILIARITY_RATE = 0.07
_COLLAPSE = 0.5
"""A fall of familiarity, below its level over the last 15 frames or so."""

# Levels of the correlation with the last few frames.
_CONTINUOUS = 0.22
_CONTINUOUS_NEARBY = 0.4
_CONTINUOUS_AFTER_FALL = 0.4
_CONTINUOUS_AFTER_LOSS = 0.6


class Sighting(NamedTuple):
    """What lies at a pose, as (32, 32) arrays, and how it compares with the target."""

    detail: np.ndarray
    familiarity: float
    """Its correlation with the target's long-term detail."""
    strangeness: np.ndarray
    """By how much that correlation, about each pixel, is lower than it usually is there."""


class Recogniser:
    """Remembers the target's look over the long term, and on the last few frames."""

    def __init__(self, frame: np.ndarray, pose: Pose) -> None:
        self.detail = detail_at(frame, pose)
        self.usual_correlation = np.ones_like(self.detail)
        self.count = 1
        self.accept(frame, pose)

    def accept(self, frame: np.ndarray, pose: Pose) -> Sighting:
        """Takes it as known that the target is at `pose`."""
        seen = self._look(frame, pose)
        self.recent_detail, self.last_familiarity = seen.detail, seen.familiarity
        self.recent_familiarity = seen.familiarity
        self.is_lost, self.unfamiliar_frames = False, 0
        return seen

    def judge(self, frame: np.ndarray, pose: Pose, last_pose: Pose) -> Sighting:
        """Decides whether the target is at `pose`, or lost."""
        seen = self._look(frame, pose)
        if seen.familiarity > (RECOGNISED if self.is_lost else FAMILIAR):
            self.is_lost, self.unfamiliar_frames = False, 0
        elif not self.is_lost and self.recent_familiarity - seen.familiarity > _COLLAPSE:
            # Too quick for a turn. The last frames may show a cover sliding in, so forget them.
            self.is_lost, self.recent_detail = True, self.detail
        else:
            self.is_lost = not self._is_changing(seen, frame, last_pose)
            self.unfamiliar_frames += not self.is_lost
        if not self.is_lost:
            self.last_familiarity = seen.familiarity
            self.recent_familiarity += _FAMILIARITY_RATE * (
                seen.familiarity - self.recent_familiarity
            )
            self.recent_detail = _towards(self.recent_detail, seen.detail, _RECENT_RATE)
        return seen

    def learn(self, seen: Sighting, weights: np.ndarray | float = 1.0) -> None:
        """Takes a sighting into the long-term memory, with a weight for each pixel."""
        self.count = min(self.count + 1, _LONG_TERM_FRAMES)
        rate = weights / self.count
        self.usual_correlation = self.usual_correlation - rate * seen.strangeness
        self.detail = _towards(self.detail, seen.detail, rate)

    def _look(self, frame: np.ndarray, pose: Pose) -> Sighting:
        detail = detail_at(frame, pose)
        strangeness = self.usual_correlation - local_correlation(detail, self.detail)
        return Sighting(detail, correlation(detail, self.detail), strangeness)

    def _is_changing(self, seen: Sighting, frame: np.ndarray, last_pose: Pose) -> bool:
        """A turning target is unfamiliar too, but it changes gradually."""
        if self.unfamiliar_frames >= PATIENCE:
            return False
        continuity = correlation(seen.detail, self.recent_detail)
        if self.is_lost:
            return continuity > _CONTINUOUS_AFTER_LOSS
        if self.last_familiarity > RECOGNISED:
            return continuity > _CONTINUOUS_AFTER_FALL
        # Among poor candidates the best one can jump, while the target is still there.
        return (
            continuity > _CONTINUOUS
            or find(frame, last_pose, self.recent_detail)[0] > _CONTINUOUS_NEARBY
        )


def _towards(old: np.ndarray, new: np.ndarray, rate: np.ndarray | float) -> np.ndarray:
    return old + rate * (new - old)
