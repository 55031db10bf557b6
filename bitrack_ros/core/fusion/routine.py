"""Frames so like the last that a glance will do: it follows, but neither judges nor learns."""

import numpy as np

from bitrack_ros.core.fusion.appearance import Appearance, Observation
from bitrack_ros.core.fusion.locator import Sighting
from bitrack_ros.core.fusion.occlusion import Occlusion
from bitrack_ros.core.geometry import Pose

_ASSURED = 4.0
"""Log-odds of presence."""
_GLANCES = 2
_FIRST_LOOKS = 20
"""A new track's models need every frame."""
_RIGID = 0.8
"""The aligner's fit from which it can follow a target alone."""
_STEADY_FIT, _STEADY_PEAK = 0.97, 0.9
"""The shares of the last thorough look's fit and peak that a glance must reach."""


class Routine:
    def __init__(self) -> None:
        self._glances_left = self._looks = 0
        self._fit = self._peak = 0.0

    def note(self, seen: Observation, presence: float, occlusion: Occlusion) -> None:
        """Takes the findings of a thorough look."""
        self._looks += 1
        is_calm = presence > _ASSURED and not occlusion.share and self._looks > _FIRST_LOOKS
        self._glances_left = _GLANCES if is_calm else 0
        self._fit, self._peak = seen.fit, seen.sighting.peak

    def glance(
        self, frame: np.ndarray, expected: Pose, appearance: Appearance, hidden: np.ndarray | None
    ) -> Pose | Sighting:
        """The target's pose if a glance settles it, or else a sighting that needs inspecting."""
        self._glances_left -= 1
        may_glance = self._glances_left >= 0
        if may_glance and self._fit > _RIGID:
            pose, fit = appearance.align(frame, expected)
            if fit > _STEADY_FIT * self._fit:
                return pose
        sighting = appearance.locator.locate(frame, expected, trust_colour=hidden is None)
        if may_glance and sighting.peak > _STEADY_PEAK * self._peak:
            return appearance.align(frame, sighting.pose)[0]
        return sighting
