"""Deep images (thermal, 12-bit, float) as 8 bits, without flicker."""

import cv2
import numpy as np

_SAMPLES_A_SIDE = 64
_ADAPTATION = 0.02
_MARGIN = 0.1


class EightBitMapper:
    """Stretches the values that a camera really uses over 0 to 255.

    The range follows the scene slowly, so that a hot object passing by does not change the rest
    of the picture from one frame to the next. It starts anew when most of a frame falls outside it.
    """

    def __init__(self) -> None:
        self._range: np.ndarray | None = None

    def __call__(self, image: np.ndarray) -> np.ndarray:
        if image.dtype == np.uint8:
            return image
        if image.dtype not in (np.uint16, np.int16):
            image = np.nan_to_num(image.astype(np.float32), copy=False, posinf=0, neginf=0)
        self._follow(image)
        if self._range is None:
            return np.zeros(image.shape, np.uint8)
        low, high = self._range.tolist()
        gain = 255 / (high - low)
        return cv2.addWeighted(image, gain, image, 0, -low * gain, dtype=cv2.CV_8U)

    def _follow(self, image: np.ndarray) -> None:
        rows, columns = (max(side // _SAMPLES_A_SIDE, 1) for side in image.shape[:2])
        samples = image[::rows, ::columns].astype(np.float64)
        low, middle, high = np.percentile(samples, [0.2, 50, 99.8])
        if high == low:  # A small object on a flat ground.
            low, high = float(image.min()), float(image.max())
        if high == low:  # A covered lens says nothing of the scene's range.
            return
        seen = np.array([low, high]) + _MARGIN * (high - low) * np.array([-1, 1])
        if self._range is None or not self._range[0] <= middle <= self._range[1]:
            self._range = seen
        else:
            self._range += _ADAPTATION * (seen - self._range)
