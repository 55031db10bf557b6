"""From the sparse error image to the pixels that an occluder hides."""

import cv2
import numpy as np

_REACH = 2.0
"""The radius, in patch pixels, over which evidence is pooled."""
_DENSE = 0.1
_STRANGE = 0.35
_SMALLEST_OCCLUDER = np.ones((5, 5), np.uint8)


def hidden_pixels(outliers: np.ndarray, strangeness: np.ndarray) -> np.ndarray:
    """Solid regions in which outliers are dense and the target's own detail is gone.

    Outliers alone also mark highlights and moving edges, and miss an occluder wherever it happens
    to have the target's grey.
    """
    density = cv2.GaussianBlur((outliers != 0).astype(np.float32), (0, 0), _REACH)
    hidden = ((density > _DENSE) & (strangeness > _STRANGE)).astype(np.uint8)
    for operation in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        hidden = cv2.morphologyEx(hidden, operation, _SMALLEST_OCCLUDER)
    return hidden > 0
