"""From what the models say of a place, to the odds that the target is there."""

from typing import NamedTuple

import numpy as np


class Cues(NamedTuple):
    peak: float
    """Log of the correlation filter's response."""
    colour: float
    resemblance: float
    """To the nearest remembered view."""
    colour_distance: float
    margin: float
    """Of the 2D-LDA."""
    palette: float


_USUAL_RATE = 0.03
_TYPICAL = Cues(-1.9, 0.55, 0.7, -2.3, 0.9, 0.8)

_STAYING = np.array(
    [2.92, 1.4, 1.3, 1.43, -0.45, 4.14, 3.54, -3.09, -1.22, -1.56, 5.33, 7.62, 4.84, 9.81]
)
_RETURNING = np.array(
    [2.36, 3.31, 4.94, 2.11, 2.35, 6.06, 1.17, -4.49, 0.79, -0.29, -0.21, 5.28, 0.0, 1.9]
)


class Judge:
    """Weighs each cue both by itself and against what is usual for this target."""

    def __init__(self) -> None:
        self._usual = np.array(_TYPICAL)
        self._lessons = 1

    def learn(self, cues: Cues) -> None:
        self._lessons += 1
        self._usual += max(_USUAL_RATE, 1 / self._lessons) * (cues - self._usual)

    def terms(self, cues: Cues, hidden_share: float) -> np.ndarray:
        return np.array([*cues, *(cues - self._usual), hidden_share, 1.0])

    def still_there(self, cues: Cues, hidden_share: float) -> float:
        return float(_STAYING @ self.terms(cues, hidden_share))

    def back_again(self, cues: Cues) -> float:
        return float(_RETURNING @ self.terms(cues, 0.0))
