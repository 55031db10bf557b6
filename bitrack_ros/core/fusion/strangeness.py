"""For each spot of the target's box, the evidence that something else is in front of it."""

from typing import NamedTuple

import cv2
import numpy as np

from bitrack_ros.core.fusion.features import halved
from bitrack_ros.core.sparse import sparse_code
from bitrack_ros.core.subspace import Bi2dpca

GRID = 16

_RANK = 6
_SPARSITY = 12.0
_FORGETTING = 0.82
_CHROMA_GAIN = 3.0
_TEXTURE_GAIN = 12.0
_COLOUR_BINS = (8, 16, 16)
_COLOUR_RATE = 0.05
_USUAL_RATE = 0.1

# A logistic model over three cues (subspace error, rarity of colour, likeness of structure), and
# over what is usual for each at that spot: legs and background are never explained well.
_CUE_WEIGHTS = np.array([0.9, 0.9, -1.0], np.float32)
_USUAL_WEIGHTS = np.array([-0.5, -0.8, -1.15], np.float32)
_W0, _W1, _W2, _U0, _U1, _U2, _B = .9, .9, -1., -.5, -.8, -1.15, -2.7
_MID = np.array([6.0, 3.0, 0.5], np.float32)
_USUAL_AT_FIRST = np.array([6.0, 4.0, 0.6], np.float32)


class Reading(NamedTuple):
    """One picture of the box, on a GRID by GRID raster."""

    planes: np.ndarray
    """(2 GRID, 2 GRID): brightness, texture and two chromas, as the quarters of one matrix."""
    colours: np.ndarray
    """Each spot's bin in the colour histogram."""
    cues: np.ndarray
    log_odds: np.ndarray
    """That the spot is hidden, taken by itself."""


class Strangeness:
    """What the box usually looks like. Pictures are BGR, and twice GRID on a side."""

    def __init__(self, picture: np.ndarray) -> None:
        planes, colours = _planes(picture)
        self._subspace = Bi2dpca(planes[None], _RANK)
        self._histogram = colour_histogram(colours, np.ones((GRID, GRID)))
        self._usual = np.tile(_USUAL_AT_FIRST, (GRID, GRID, 1))
        self._lessons = 1

    def read(self, picture: np.ndarray) -> Reading:
        planes, colours = _planes(picture)
        cues = cv2.merge(
            [
                np.log(self._squared_error(planes) + 30),
                -np.log(self._histogram[colours] + 0.002),
                _structural_likeness(planes[:GRID, :GRID], self._subspace.mean[:GRID, :GRID]),
            ]
        )
        log_odds = (cues - _MID) @ np.array([_W0, _W1, _W2], np.float32) + (self._usual - _MID) @ np.array([_U0, _U1, _U2], np.float32) + _B
        return Reading(planes, colours, cues, log_odds)

    def learn(self, reading: Reading, weights: np.ndarray) -> None:
        """Takes in each spot of an earlier reading by its weight, from 0 to 1."""
        self._lessons += 1
        mean = self._subspace.mean
        planes = mean + np.tile(weights, (2, 2)) * (reading.planes - mean)
        self._subspace.learn(planes[None], _FORGETTING)
        colours = colour_histogram(reading.colours, weights)
        self._histogram += max(_COLOUR_RATE, 1 / self._lessons) * (colours - self._histogram)
        rates = max(_USUAL_RATE, 1 / (self._lessons + 1)) * weights[..., None]
        self._usual += rates * (cv2.blur(reading.cues, (3, 3)) - self._usual)

    def _squared_error(self, planes: np.ndarray) -> np.ndarray:
        """What the subspace leaves over, once the sparse error image has kept it from bending."""
        code = sparse_code(self._subspace, planes[None], _SPARSITY, iterations=2)
        error = planes - self._subspace.mean - self._subspace.reconstruct(code.coefficients)[0]
        quarters = error.reshape(2, GRID, 2, GRID)
        return np.einsum("aibj,aibj->ij", quarters, quarters)


def colour_histogram(colours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted share of spots in each bin, blurred over chroma."""
    counts = np.bincount(colours.ravel(), weights.ravel(), int(np.prod(_COLOUR_BINS)))
    shares = (counts / colours.size).astype(np.float32).reshape(-1, _COLOUR_BINS[2])
    return cv2.GaussianBlur(shares, (3, 3), 0.5).ravel()


def _planes(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    fine = cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb).astype(np.float32)
    grey = np.ascontiguousarray(fine[..., 0])
    slope = cv2.magnitude(
        cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    )
    texture = _TEXTURE_GAIN * np.sqrt(np.abs(halved(cv2.blur(slope, (3, 3)))))
    brightness, red, blue = cv2.split(halved(fine))
    chroma = np.concatenate([red, blue], axis=1) - 128
    levels = np.minimum(np.maximum(chroma / 5 + 8.5, 0), _COLOUR_BINS[1] - 1).astype(int)
    shade = (brightness * (_COLOUR_BINS[0] / 256)).astype(int)
    colours = (shade * _COLOUR_BINS[1] + levels[:, :GRID]) * _COLOUR_BINS[2] + levels[:, GRID:]
    return cv2.vconcat([cv2.hconcat([brightness, texture]), _CHROMA_GAIN * chroma]), colours


def _structural_likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From -1 to 1: whether the fine detail agrees, whatever the light."""
    first, second = (image - cv2.blur(image, (3, 3)) for image in (first, second))
    shared = cv2.blur(first * second, (3, 3))
    return (2 * shared + 10) / (cv2.blur(first * first + second * second, (3, 3)) + 10)
