"""Whether a pose still shows the target, judged by fine detail.

A search always finds a best candidate, and its own cost says little about it. The fine detail,
which neither published method matches on, is an independent witness that light does not sway.
"""

from typing import NamedTuple

import cv2
import numpy as np

from bitrack_ros.core.geometry import Pose
from bitrack_ros.core.patches import PATCH_SIDE, cut, to_grey

_BLUR = 2.0
_FINE = 0.6
HIDDEN_RATE = 0.3
_FULL_CONTRAST = 0.02
"""Edges beyond this count about alike, so that no bright feature outvotes the rest."""
_LONG_TERM_FRAMES = 300
_RECENT_RATE = 0.3
_SAME_GREY = 0.1


class Sighting(NamedTuple):
    """What lies at a pose, and how it compares with the target."""

    grey: np.ndarray
    detail: np.ndarray
    familiarity: float
    """Correlation with the target's long-term detail."""
    continuity: float
    """Correlation with its detail on the last few frames."""
    grey_agreement: float
    """The share of pixels near the target's long-term grey value."""


class Recogniser:
    """Remembers the target's detail over the long term, and on the last few frames."""

    def __init__(self, frame: np.ndarray, pose: Pose) -> None:
        self.grey, self.detail = _grey_and_detail(frame, pose)
        self.recent_detail = self.detail
        self.count = 1

    def look(self, frame: np.ndarray, pose: Pose) -> Sighting:
        grey, detail = _grey_and_detail(frame, pose)
        return Sighting(
            grey,
            detail,
            familiarity=_correlation(detail, self.detail),
            continuity=_correlation(detail, self.recent_detail),
            grey_agreement=float(np.mean(np.abs(grey - self.grey) < _SAME_GREY)),
        )

    def find(self, frame: np.ndarray, poses: list[Pose]) -> Pose:
        """The shift of one of `poses`, by up to its size, that is most like either memory."""
        found = []
        for pose in poses:
            _, around = _grey_and_detail(frame, pose, boxes=3)
            for detail in self.detail, self.recent_detail:
                scores = cv2.matchTemplate(around, detail, cv2.TM_CCORR_NORMED)
                _, score, _, corner = cv2.minMaxLoc(scores)
                x, y, *_ = _outlined(pose).moved(*(np.array(corner) / PATCH_SIDE - 1).tolist())
                found.append((score, pose._replace(x=x, y=y)))
        return max(found)[1]

    def follow(self, sighting: Sighting, rate: float = _RECENT_RATE) -> None:
        """Takes a sighting into the short-term memory."""
        self.recent_detail = (1 - rate) * self.recent_detail + rate * sighting.detail

    def learn(self, sighting: Sighting, hidden: np.ndarray) -> None:
        """Takes its pixels that are not `hidden` into the long-term memory."""
        self.count = min(self.count + 1, _LONG_TERM_FRAMES)
        rate = np.where(hidden, HIDDEN_RATE, 1).astype(np.float32) / self.count
        self.grey = self.grey + rate * (sighting.grey - self.grey)
        self.detail = self.detail + rate * (sighting.detail - self.detail)

    def local_familiarity(self, sighting: Sighting, reach: float) -> np.ndarray:
        """(32, 32): the familiarity within about `reach` pixels of each. Plain on plain is 1."""
        seen, known = sighting.detail, self.detail
        shared = cv2.GaussianBlur(2 * seen * known, (0, 0), reach)
        total = cv2.GaussianBlur(seen**2 + known**2, (0, 0), reach)
        return (shared + 0.03) / (total + 0.03)


def _outlined(pose: Pose) -> Pose:
    """A pixel more on each side gives a plain or tiny target its outline to be known by."""
    return pose.grown(1 + 2 / pose.width, 1 + 2 / pose.height)


def _grey_and_detail(
    frame: np.ndarray, pose: Pose, boxes: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Of a square of `boxes` by `boxes` times the pose."""
    size = boxes * PATCH_SIDE, boxes * PATCH_SIDE
    grey = to_grey(cut(frame, _outlined(pose).grown(boxes, boxes), size, oversampling=3))
    edges = cv2.GaussianBlur(grey, (0, 0), _FINE) - cv2.GaussianBlur(grey, (0, 0), _BLUR)
    return grey, edges / (np.abs(edges) + _FULL_CONTRAST)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """About 0 where either is flat."""
    norms = np.sqrt(np.vdot(first, first) * np.vdot(second, second))
    return float(np.vdot(first, second) / (norms + 0.01))
