"""A patch's fine detail: its edges, without their brightness and with little of their contrast."""

import cv2
import numpy as np

from bitrack_ros.core.geometry import Pose
from bitrack_ros.core.patches import PATCH_SIDE, cut, to_grey

_FINE, _COARSE = 0.6, 2.0
"""Detail is the difference of two blurs, of these standard deviations in patch pixels."""
_FULL_CONTRAST = 0.02
"""Edges beyond this count about alike, so that no bright feature outvotes the rest."""


def detail_at(frame: np.ndarray, pose: Pose, boxes: int = 1) -> np.ndarray:
    """Of `boxes` by `boxes` times the pose, at 32 pixels a box. Detail lies between -1 and 1."""
    size = boxes * PATCH_SIDE, boxes * PATCH_SIDE
    grey = to_grey(cut(frame, _outlined(pose).grown(boxes, boxes), size, oversampling=3))
    edges = _blurred(grey, _FINE) - _blurred(grey, _COARSE)
    return edges / (np.abs(edges) + _FULL_CONTRAST)


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """From -1 to 1, and about 0 where either is flat."""
    norms = np.sqrt(np.vdot(first, first) * np.vdot(second, second))
    return float(np.vdot(first, second) / (norms + 0.01))


def local_correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same about each pixel, except that plain on plain counts as a match."""
    shared = _blurred(2 * first * second, _COARSE)
    return (shared + 0.03) / (_blurred(first**2 + second**2, _COARSE) + 0.03)


def find(frame: np.ndarray, pose: Pose, detail: np.ndarray) -> tuple[float, Pose]:
    """The best correlation with `detail` among shifts of `pose` by up to its size, and where."""
    around = detail_at(frame, pose, boxes=3)
    _, _, _, (left, top) = cv2.minMaxLoc(cv2.matchTemplate(around, detail, cv2.TM_CCORR_NORMED))
    x, y, *_ = _outlined(pose).moved(left / PATCH_SIDE - 1, top / PATCH_SIDE - 1)
    # OpenCV's own score is rounding noise on a flat picture.
    score = correlation(around[top : top + PATCH_SIDE, left : left + PATCH_SIDE], detail)
    return score, pose._replace(x=x, y=y)


def _outlined(pose: Pose) -> Pose:
    """A pixel more on each side gives a plain or tiny target its outline to be known by."""
    return pose.grown(1 + 2 / pose.width, 1 + 2 / pose.height)


def _blurred(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), sigma)
