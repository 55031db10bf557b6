"""Finding a lost target again: along its motion first, and then over the whole frame."""

import math

import numpy as np

from bitrack_ros.core.fusion.appearance import Appearance, Observation
from bitrack_ros.core.fusion.evidence import Judge
from bitrack_ros.core.fusion.motion import Motion
from bitrack_ros.core.fusion.scan import nth_tile, scan
from bitrack_ros.core.geometry import Pose

_NEARBY_FRAMES = 60
"""For this long, each frame looks where the target should be, and every other scan around it."""
_PROMISING = 2.5
"""A lead this close to the odds needed is looked at again."""
_LOOKS = 2

# The log-odds needed after so many frames lost. A long search meets more that can deceive it,
# while just after a loss the target cannot be far away, nor of another size.
_FRAMES_LOST = (0, 40, 100, 300)
_NEEDED_NEAR = (-0.5, -1.0, 1.0, 4.0)
_NEEDED_FAR = (5.0, 1.5, 2.5, 4.0)
_RESIZE_COST = (10.0, 4.0, 2.0, 0.0)
_RIVAL_FRAMES = 10
"""What is found far away this soon is a look-alike, which the target will have to beat."""
_BEST_RIVAL = 4.5


class Search:
    """One spell of loss. Each frame costs at most one tile and two examined places."""

    def __init__(self, appearance: Appearance, judge: Judge) -> None:
        self._appearance, self._judge = appearance, judge
        self._frames = self._tiles = self._looks = 0
        self._lead: Pose | None = None
        self._rival = 0.0

    def look(self, frame: np.ndarray, motion: Motion, trusted: Pose) -> Observation | None:
        """The target, if it is found in this frame. It is expected in its `trusted` shape."""
        self._frames += 1
        expected = trusted.placed_at(motion.coasted(self._frames)).kept_in(frame.shape)
        if self._frames <= _NEARBY_FRAMES:
            near = self._appearance.examine(frame, expected)
            if near and self._surplus(near, expected) > 0:
                return near

        seen_before = self._lead is not None
        lead = self._appearance.examine(frame, self._lead or self._scan(frame, expected))
        surplus = self._surplus(lead, expected) if lead else -math.inf
        if seen_before and surplus > 0:
            return lead
        self._looks = self._looks + 1 if seen_before else 0
        self._lead = lead.pose if lead and surplus > -_PROMISING and self._looks < _LOOKS else None
        return None

    def _scan(self, frame: np.ndarray, expected: Pose) -> Pose:
        middle = expected
        if self._frames > _NEARBY_FRAMES or self._frames % 2 == 0:
            middle = nth_tile(self._tiles, expected, frame.shape)
            self._tiles += 1
        return scan(frame, middle, self._appearance.memory)

    def _surplus(self, seen: Observation, expected: Pose) -> float:
        """Log-odds beyond those that this place and size need now."""
        near, far, resize_cost = (
            float(np.interp(self._frames, _FRAMES_LOST, table))
            for table in (_NEEDED_NEAR, _NEEDED_FAR, _RESIZE_COST)
        )
        log_odds = self._judge.back_again(seen.cues)
        sides = math.hypot(seen.pose.x - expected.x, seen.pose.y - expected.y) / expected.side
        nearness = math.exp(-0.5 * (sides / (1.0 + self._frames / 24)) ** 2)
        needed = near + (1 - nearness) * (max(far, self._rival) - near)
        needed += resize_cost * max(abs(math.log(seen.pose.side / expected.side)) - 0.1, 0)
        if self._frames <= _RIVAL_FRAMES and nearness < 0.2:
            self._rival = min(max(self._rival, log_odds + 1), _BEST_RIVAL)
        return log_odds - needed
