"""Which colours belong to the target rather than to its surroundings, as in Staple."""

import cv2
import numpy as np

_LEVELS = 16
_RATE = 0.06
_CORE = 0.9
"""The share of the box's sides that is taken as the target: its edges are often background."""


class ColourModel:
    """Histograms of the target and of a ring around it. `size` is the target's, in pixels."""

    def __init__(self, picture: np.ndarray, centre: tuple[float, float], size: np.ndarray) -> None:
        self._size = size
        self._histograms = self._measure(picture, centre)

    def learn(self, picture: np.ndarray, centre: tuple[float, float]) -> None:
        self._histograms += _RATE * (self._measure(picture, centre) - self._histograms)

    def agreement(self, picture: np.ndarray, centre: tuple[float, float]) -> float:
        """From 0 to 1: how alike the colours there are to the target's, in whatever order."""
        counts = _count(picture, centre, *(_CORE * self._size).tolist())
        return float(np.sqrt(counts * self._histograms[0]).sum() / np.sqrt(counts.sum() + 1e-6))

    def likeness(self, picture: np.ndarray) -> np.ndarray:
        """For each pixel of a BGR picture, the chance that it is the target's."""
        target, ring = self._histograms
        levels = (picture >> 4).astype(np.uint16)
        bins = (levels[..., 0] * _LEVELS + levels[..., 1]) * _LEVELS + levels[..., 2]
        return (target / (target + ring + np.float32(1e-4))).take(bins)

    def _measure(self, picture: np.ndarray, centre: tuple[float, float]) -> np.ndarray:
        width, height = self._size.tolist()
        side = (width * height) ** 0.5
        ring = _count(picture, centre, width + side, height + side) - _count(
            picture, centre, width, height
        )
        counts = np.array(
            [_count(picture, centre, _CORE * width, _CORE * height), np.maximum(ring, 0)]
        )
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _count(
    picture: np.ndarray, centre: tuple[float, float], width: float, height: float
) -> np.ndarray:
    left, top = max(round(centre[0] - width / 2), 0), max(round(centre[1] - height / 2), 0)
    part = picture[top : top + round(height), left : left + round(width)]
    return cv2.calcHist([part], [0, 1, 2], None, [_LEVELS] * 3, [0, 256] * 3).ravel()
