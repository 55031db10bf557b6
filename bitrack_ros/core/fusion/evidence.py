"""From what the models say of a place, to the odds that the target is there."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bitrack_ros.core.fusion.occlusion import Occlusion


class Cues(NamedTuple):
    peak: float
    """Log of the correlation filter's response."""
    jump: float
    """Log of the distance from where the target was expected."""
    resemblance: float
    """Of structure, to the nearest remembered view."""
    colour_distance: float
    """Log of the distance of the colours' layout from the nearest remembered one."""
    margin: float
    """Of the 2D-LDA."""
    palette: float
    """Agreement of the colour histograms."""


_TYPICAL = Cues(-1.9, -2.0, 0.7, -2.3, 0.9, 0.8)
_USUAL_RATE = 0.03
_YOUTH = 3.0

_STAYING = np.array(
    [
        [3.46, 0.11, 1.21, 0.7, -0.24, 1.77, 0.15, -0.78, -3.4, -0.2, 6.01, 3.68, 2.2, -1.53, 9.02],
        [2.18, 0.0, 2.05, 0.0, 0.0, 0.0, 6.46, 0.0, -1.54, 0.0, 0.0, 0.0, 0.0, 0.0, 1.61],
    ]
)
_RETURNING = np.array(
    [
        [2.84, 0.0, 3.29, 1.19, 2.95, 4.34, 0.73, 0.0, 1.76, -0.44, 0.85, 6.07, 0.0, 0.0, 5.46],
        [3.94, 0.0, 4.21, 0.0, 0.0, 0.0, 2.05, 0.0, 2.74, 0.0, 0.0, 0.0, 0.0, 0.0, 5.77],
    ]
)
_OVERLAPPING = _STAYING[0]


class Judge:
    """Weighs each cue both by itself and against what is usual for this target."""

    def __init__(self) -> None:
        self._usual = np.array(_TYPICAL)
        self._lessons = 1

    def learn(self, cues: Cues) -> None:
        self._lessons += 1
        self._usual += max(_USUAL_RATE, 1 / self._lessons) * (cues - self._usual)

    def terms(self, cues: Cues, occlusion: Occlusion | None = None) -> np.ndarray:
        hiding = (0, 0) if occlusion is None else (occlusion.share, occlusion.surprise)
        return np.array([*cues, *(cues - self._usual), *hiding, 1.0])

    def still_there(self, cues: Cues, occlusion: Occlusion) -> float:
        """Log-odds that a followed target has not gone."""
        return float((_STAYING @ self.terms(cues, occlusion)).max()) + _YOUTH * max(
            1 - self._lessons / 15, 0
        )

    def back_again(self, cues: Cues) -> float:
        """Log-odds that a place found by searching is the lost target."""
        return float((_RETURNING @ self.terms(cues)).max())

    def score(self, cues: Cues, occlusion: Occlusion) -> float:
        """The chance that the box overlaps the target by more than half."""
        return float(expit(_OVERLAPPING @ self.terms(cues, occlusion)))
