"""The one table from a ROS image encoding to its layout, and its conversion to BGR."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Packed:
    """An encoding that stores each pixel's samples side by side."""

    sample: str
    channels: int
    to_bgr: int | None = None


# OpenCV names a Bayer pattern from its second row and column, and ROS from its first.
BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
ORDERS = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{f"bayer_{pattern}": (1, code) for pattern, code in BAYER.items()},
}
_SAMPLES = {"8u": "u1", "8s": "i1", "16u": "u2", "16s": "i2", "32s": "i4", "32f": "f4", "64f": "f8"}
PACKED = {
    **{
        f"{order}{bits}": Packed(f"u{bits // 8}", *layout)
        for order, layout in ORDERS.items()
        for bits in (8, 16)
    },
    **{f"{name}c{n}": Packed(sample, n) for name, sample in _SAMPLES.items() for n in (1, 3)},
    **{f"{name}c4": Packed(_SAMPLES[name], *ORDERS["bgra"]) for name in ("8u", "16u", "32f")},
    **dict.fromkeys(("uyvy", "yuv422"), Packed("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), Packed("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
}
HALF_CHROMA = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
ENCODINGS = (*PACKED, *HALF_CHROMA, "nv24")

# BT.601 in video range, which is what OpenCV applies to the other YUV encodings.
_YUV_GAINS = np.array([[1.164, 2.018, 0.0], [1.164, -0.391, -0.813], [1.164, 0.0, 1.596]])
YUV_TO_BGR = np.column_stack([_YUV_GAINS, -_YUV_GAINS @ (16, 128, 128)])
