"""How a person picks the primary target: by a region of interest, or by clicks."""

import math

import cv2
import numpy as np

from bitrack_ros.core.errors import InputError
from bitrack_ros.core.geometry import Box, Pose

REPEAT_SECONDS = 2.0
ECHO_SECONDS = 0.05
"""A latched ROI is heard by two subscriptions at once, which is not its sender repeating it."""
CLICK_SECONDS = 30.0
"""After this long a first click is forgotten, so that a stray one spoils no later box."""


class Repeats:
    """`ros2 topic pub` sends its ROI every second, and means one start."""

    def __init__(self) -> None:
        self._box: Box | None = None
        self._first = self._last = -math.inf

    def is_new(self, box: Box, now: float) -> bool:
        new = box != self._box or now - self._last > REPEAT_SECONDS
        self._box, self._first, self._last = box, now if new else self._first, now
        return new

    def reset(self) -> None:
        """Lets the same ROI start a target again, unless it is one that keeps coming."""
        if not self._last - self._first > ECHO_SECONDS:
            self._box = None


class Clicks:
    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None
        self._clicked = 0.0

    def first(self, now: float) -> tuple[float, float] | None:
        """The corner that waits for its opposite."""
        return self._first if now - self._clicked < CLICK_SECONDS else None

    def click(self, x: float, y: float, size: float, now: float) -> Box | None:
        """The box that this click completes. With a `size`, one click gives its centre."""
        if not (math.isfinite(x) and math.isfinite(y)):
            raise InputError(f"the point {x:g},{y:g} is not finite")
        first, self._first = self.first(now), None
        if size:
            return Pose(x, y, size, size).box
        if first:
            return min(x, first[0]), min(y, first[1]), abs(x - first[0]), abs(y - first[1])
        self._first, self._clicked = (x, y), now
        return None

    def reset(self) -> None:
        self._first = None


def draw_click(canvas: np.ndarray, point: tuple[float, float]) -> None:
    """Marks a first click, in place."""
    x, y = np.clip(point, 0, np.array(canvas.shape[1::-1]) - 1).astype(int).tolist()
    size = max(max(canvas.shape) // 25, 12)
    for colour, thickness in ((0, 0, 0), 4), ((0, 255, 255), 2):
        cv2.drawMarker(canvas, (x, y), colour, cv2.MARKER_CROSS, size, thickness)
