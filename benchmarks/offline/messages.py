"""Image messages in every encoding, packed from the encodings' definitions with numpy alone."""

import re
from types import SimpleNamespace

import numpy as np

ROS_ENCODINGS = (
    *("rgb8", "bgr8", "rgba8", "bgra8", "rgb16", "mono8", "mono16", "8UC1", "8UC3", "16UC1"),
    *("32FC1", "uyvy", "yuv422", "yuyv", "yuv422_yuy2", "nv12", "nv21", "nv24"),
    *(f"bayer_{order}{bits}" for order in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)),
)
_TO_YUV = np.array([[24.966, 128.553, 65.481], [112, -74.203, -37.797], [-18.214, -93.786, 112]])
_PLAIN = {"8UC1": "mono8", "8UC3": "bgr8", "16UC1": "mono16", "32FC1": "mono32"}


def image_message(
    bgr: np.ndarray, encoding: str, padding: int = 0, is_bigendian: bool = False
) -> SimpleNamespace:
    """Deeper encodings keep the 8-bit values, and grey ones hold the green channel."""
    height, width = bgr.shape[:2]
    planes = _planes(bgr, _PLAIN.get(encoding, encoding))
    padded = []
    for plane in planes:
        ordered = plane.astype(plane.dtype.newbyteorder(">" if is_bigendian else "<"), order="C")
        rows = ordered.reshape(len(plane), -1).view(np.uint8)
        extra = padding * (plane[0].size // planes[0][0].size)
        padded.append(np.pad(rows, ((0, 0), (0, extra)), constant_values=0xAB))
    data = b"".join(rows.tobytes() for rows in padded)
    layout = {"width": width, "height": height, "step": padded[0].shape[1]}
    return SimpleNamespace(encoding=encoding, is_bigendian=is_bigendian, data=data, **layout)


def _planes(bgr: np.ndarray, encoding: str) -> list[np.ndarray]:
    if match := re.fullmatch(r"(bayer_)?(mono|[rgba]+)(8|16|32)", encoding):
        is_bayer, order, bits = match.groups()
        samples = bgr.astype({"8": "u1", "16": "u2", "32": "f4"}[bits])
        channels = dict(zip("bgr", samples.transpose(2, 0, 1), strict=True))
        channels["a"] = np.full_like(channels["g"], 200)
        if not is_bayer:
            return [np.dstack([channels[name] for name in order.replace("mono", "g")])]
        mosaic = np.empty_like(channels["g"])
        for (row, column), name in zip(np.ndindex(2, 2), order, strict=True):
            mosaic[row::2, column::2] = channels[name][row::2, column::2]
        return [mosaic]
    y, u, v = np.rint(bgr / 255 @ _TO_YUV.T + (16, 128, 128)).astype("u1").transpose(2, 0, 1)
    if encoding in ("uyvy", "yuv422"):
        return [np.dstack([u[:, ::2], y[:, ::2], v[:, ::2], y[:, 1::2]])]
    if encoding in ("yuyv", "yuv422_yuy2"):
        return [np.dstack([y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2]])]
    chroma = np.dstack([v, u] if encoding == "nv21" else [u, v])
    return [y, chroma if encoding == "nv24" else chroma[::2, ::2]]
