"""Finding a lost target again: along its motion first, and then over the whole frame."""

import math

import numpy as np

from bitrack_ros.core.fusion.appearance import Appearance, Observation
from bitrack_ros.core.fusion.evidence import Judge
from bitrack_ros.core.fusion.motion import Motion
from bitrack_ros.core.fusion.scan import nth_tile, scan
from bitrack_ros.core.geometry import Pose

_NEARBY_FRAMES = 60
"""For this long, every other scan is of the tile where the target vanished."""
_PROMISING = 2.5
"""A lead this close to the odds needed is looked at again."""
_LOOKS = 2
_NEED = (-1.5, 1.25, 0.5, 1.0, 10.0)


class Search:
    """One spell of loss. Each frame costs at most one tile and two examined places."""

    def __init__(self, appearance: Appearance, judge: Judge) -> None:
        self._appearance, self._judge = appearance, judge
        self._frames = self._tiles = self._looks = 0
        self._lead: Pose | None = None

    def look(self, frame: np.ndarray, motion: Motion) -> Observation | None:
        """The target, if it is found in this frame."""
        self._frames += 1
        expected = motion.coasted(self._frames).kept_in(frame.shape)
        if self._frames <= _NEARBY_FRAMES:
            near = self._appearance.examine(frame, expected)
            if self._surplus(near, expected) > 0:
                return near

        followed = self._lead is not None
        far = self._appearance.examine(frame, self._lead or self._next_lead(frame, expected))
        surplus = self._surplus(far, expected)
        if followed and surplus > 0:
            return far
        self._looks = self._looks + 1 if followed else 0
        self._lead = far.pose if surplus > -_PROMISING and self._looks < _LOOKS else None
        return None

    def _next_lead(self, frame: np.ndarray, expected: Pose) -> Pose:
        middle = expected
        if self._frames > _NEARBY_FRAMES or self._frames % 2 == 0:
            middle = nth_tile(self._tiles, expected, frame.shape)
            self._tiles += 1
        return scan(frame, middle, self._appearance.memory)

    def _surplus(self, seen: Observation, expected: Pose) -> float:
        """Log-odds beyond those needed: the longer and wider a search, the more can deceive it."""
        sides = math.hypot(seen.pose.x - expected.x, seen.pose.y - expected.y) / expected.side
        needed = _NEED[0] + _NEED[1] * math.log1p(min(self._frames, 300) / 5)
        needed += min(_NEED[2] * sides**2 / (1 + self._frames / 10), _NEED[3])
        needed += (
            _NEED[4]
            * max(abs(math.log(seen.pose.side / expected.side)) - 0.1, 0)
            / (1 + self._frames / 50)
        )
        return self._judge.back_again(seen.cues) - needed
