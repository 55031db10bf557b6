"""Finding the maxima of a response."""

import cv2
import numpy as np


def vertex(before: float, at: float, after: float) -> float:
    """Where the parabola through three neighbouring samples peaks, from the middle one."""
    curvature = before - 2 * at + after
    return min(max(0.5 * (before - after) / curvature, -0.5), 0.5) if curvature < 0 else 0.0


def strongest(response: np.ndarray, count: int, apart: int) -> list[tuple[int, int]]:
    """Column and row of the `count` highest places, each further than `apart` from the others."""
    remaining, places = response.copy(), []
    for _ in range(count):
        column, row = cv2.minMaxLoc(remaining)[3]
        places.append((column, row))
        top, left = max(row - apart, 0), max(column - apart, 0)
        remaining[top : row + apart + 1, left : column + apart + 1] = -np.inf
    return places
