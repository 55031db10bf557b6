"""Where the target has moved to: a correlation filter and a colour model on one search window."""

import math
from typing import NamedTuple

import cv2
import numpy as np
import scipy.fft

from bitrack_ros.core.fusion.colour import ColourModel
from bitrack_ros.core.fusion.correlation import CorrelationFilter
from bitrack_ros.core.fusion.features import (
    CELL,
    colour_cells,
    colour_picture,
    gradient_cells,
    grey_levels,
    halved,
)
from bitrack_ros.core.fusion.peaks import strongest, vertex
from bitrack_ros.core.geometry import Pose

_CELLS = 32
_TARGET_CELLS = 8
"""The target's side in the window, which so spans four targets."""
_MAX_ASPECT = 4.0
"""A thinner target is stretched to this shape."""
_COLOUR_WEIGHT = 0.25
_PRIOR_WIDTH = 1.5
"""Of the preference for small moves, in target sides."""

# It stops short of zero, as a fast target may be near the edge.
_TAPER = 5 * np.outer(*[np.hanning(_CELLS + 4)[2:-2]] * 2).astype(np.float32)


class Window(NamedTuple):
    """The surroundings of the `expected` pose, at a fixed size."""

    expected: Pose
    grey: np.ndarray
    half_size: np.ndarray


class Sighting(NamedTuple):
    """The best place in a window."""

    pose: Pose
    peak: float
    """The filter's response there."""
    palette: float
    """The agreement of the box's colour histogram with the target's."""
    window: Window
    offset: tuple[float, float]
    """From the window's middle, in cells."""
    spectrum: np.ndarray
    response: np.ndarray


class Locator:
    def __init__(self, frame: np.ndarray, pose: Pose) -> None:
        stretch = math.sqrt(min(max(pose.width / pose.height, 1 / _MAX_ASPECT), _MAX_ASPECT))
        self.size = _TARGET_CELLS * np.array([stretch, 1 / stretch])
        """The target's width and height in cells."""
        moves = (np.arange(2 * _CELLS) - _CELLS) / (2 * _TARGET_CELLS * _PRIOR_WIDTH)
        self._prior = np.exp(-0.5 * (moves[:, None] ** 2 + moves**2)).astype(np.float32)
        window = self._window(frame, pose)
        self._colour = ColourModel(window.half_size, (_CELLS, _CELLS), 2 * self.size)
        spectrum = _spectrum(window, self._colour.likeness(window.half_size))
        self._filter = CorrelationFilter(spectrum, self.size)

    def locate(self, frame: np.ndarray, expected: Pose, trust_colour: bool = True) -> Sighting:
        window = self._window(frame, expected)
        likeness = self._colour.likeness(window.half_size)
        spectrum = _spectrum(window, likeness)
        matches = self._filter.respond(spectrum)
        width, height = self.size.tolist()
        colours = cv2.blur(likeness, (2 * round(width), 2 * round(height)))
        response = cv2.scaleAdd(colours, _COLOUR_WEIGHT * trust_colour, matches) * self._prior

        column, row = (index + 1 for index in cv2.minMaxLoc(response[1:-1, 1:-1])[3])
        across = (column - _CELLS + vertex(*response[row, column - 1 : column + 2].tolist())) / 2
        down = (row - _CELLS + vertex(*response[row - 1 : row + 2, column].tolist())) / 2
        pose = expected.moved(across / width, down / height)
        peak = float(matches[row, column])
        palette = self._colour.agreement(window.half_size, (column, row))
        return Sighting(pose, peak, palette, window, (across, down), spectrum, response)

    def learn(self, sighting: Sighting, hidden: np.ndarray | None = None) -> None:
        """Learns the sighting, but for the `hidden` part of its box."""
        across, down = sighting.offset
        if hidden is None:
            self._colour.learn(sighting.window.half_size, (_CELLS + 2 * across, _CELLS + 2 * down))
        self._filter.learn(sighting.spectrum, sighting.offset, hidden)

    def moved_to(self, sighting: Sighting, pose: Pose) -> Sighting:
        """The sighting, with its target at the centre of a refined pose."""
        (a, b, x), (c, d, y) = sighting.window.expected.matrix.tolist()
        x, y = pose.x - x, pose.y - y
        across, down = self.size * (d * x - b * y, a * y - c * x) / (a * d - b * c)
        return sighting._replace(offset=(float(across), float(down)))

    def look_alikes(self, sighting: Sighting, count: int) -> list[Pose]:
        """The places beside the target that the filter likes best."""
        width, height = (2 * self.size).tolist()
        places = strongest(sighting.response, count + 1, apart=_TARGET_CELLS)[1:]
        expected = sighting.window.expected
        return [expected.moved((x - _CELLS) / width, (y - _CELLS) / height) for x, y in places]

    def _window(self, frame: np.ndarray, expected: Pose) -> Window:
        region = expected.grown(*(_CELLS / self.size).tolist())
        picture = colour_picture(frame, region, (CELL * _CELLS, CELL * _CELLS))
        return Window(expected, grey_levels(picture), halved(picture))


def _spectrum(window: Window, likeness: np.ndarray) -> np.ndarray:
    colours = np.concatenate([colour_cells(window.half_size), halved(likeness)[None]])
    colours -= colours.sum(axis=(1, 2), keepdims=True) / _CELLS**2
    features = np.concatenate([gradient_cells(window.grey), colours])
    features *= _TAPER
    return scipy.fft.rfft2(features)
