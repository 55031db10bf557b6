"""Which frames are so like the last that a glance will do."""

from bitrack_ros.core.fusion.occlusion import Occlusion

_ASSURED = 4.0
"""Log-odds of presence."""
_STEADY = 0.9
"""The share of its peak that the correlation filter must keep."""
_GLANCES = 2
_FIRST_LOOKS = 20
"""A new track's models need every frame."""


class Routine:
    """A glance follows the target, but neither judges nor learns, at under half the cost."""

    def __init__(self) -> None:
        self._glances_left = self._looks = 0
        self._peak = 0.0

    def note(self, peak: float, presence: float, occlusion: Occlusion) -> None:
        """Takes the findings of a thorough look."""
        self._looks += 1
        is_calm = presence > _ASSURED and not occlusion.share and self._looks > _FIRST_LOOKS
        self._peak, self._glances_left = peak, _GLANCES if is_calm else 0

    def allows_glance(self, peak: float) -> bool:
        self._glances_left -= 1
        return self._glances_left >= 0 and peak > _STEADY * self._peak
