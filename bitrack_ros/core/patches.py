"""Cutting patches out of a frame, at a cost that follows the patch and not the frame."""

import math
from functools import cache

import cv2
import numpy as np

from bitrack_ros.core.geometry import Pose, pose_matrices

PATCH_SIDE = 32
PATCH_SHAPE = (PATCH_SIDE, PATCH_SIDE)

_MAX_REGION_SIDE = 512


def cut(frame: np.ndarray, pose: Pose, size: tuple[int, int], oversampling: int = 2) -> np.ndarray:
    """The picture inside `pose`, upright, as (size[1], size[0]) pixels of the frame's kind.

    Where that shrinks it, up to `oversampling` squared samples are averaged into each pixel.
    """
    shrink = math.sqrt(pose.width * pose.height / (size[0] * size[1]))
    factor = min(max(round(shrink), 1), oversampling)
    columns, rows = size[0] * factor, size[1] * factor
    # OpenCV counts from the middle of the first pixel, and a pose from its corner.
    to_unit = [[1 / columns, 0, 0.5 / columns - 0.5], [0, 1 / rows, 0.5 / rows - 0.5], [0, 0, 1]]
    matrix = pose.matrix @ to_unit
    matrix[:, 2] -= 0.5
    picture = cv2.warpAffine(
        frame,
        matrix,
        (columns, rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return picture if factor == 1 else cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def to_grey(picture: np.ndarray) -> np.ndarray:
    """An 8-bit picture as float32 grey values from 0 to 1."""
    if picture.ndim == 3:
        picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    return np.multiply(picture, np.float32(1 / 255), dtype=np.float32)


def warp_batch(image: np.ndarray, matrices: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Patches (n, *shape) of `image` under (2, 3, n) pose matrices, in one call to OpenCV."""
    grid = _unit_grid(shape)
    terms = matrices.astype(np.float32)
    terms[:, 2] -= 0.5
    patches = cv2.remap(
        image, terms[0].T @ grid, terms[1].T @ grid, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    return patches.reshape(-1, *shape, *image.shape[2:])


def sample_patches(frame: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """The grey patches (n, 32, 32) of (n, 6) poses that lie near each other.

    Their surroundings are first reduced to about the patches' resolution, which keeps fine
    texture on a large target from aliasing.
    """
    matrices = pose_matrices(poses)
    reach = (np.abs(matrices[:, 0]) + np.abs(matrices[:, 1])) / 2
    low, high = (matrices[:, 2] - reach).min(axis=1), (matrices[:, 2] + reach).max(axis=1)
    step = np.maximum(poses[0, 2:4] / PATCH_SIDE, (high - low) / _MAX_REGION_SIDE)
    size = np.ceil((high - low) / step).astype(int) + 2
    origin = low - step
    region = Pose.of_box((*origin.tolist(), *(size * step).tolist()))
    grey = to_grey(cut(frame, region, (int(size[0]), int(size[1])), oversampling=4))
    matrices[:, 2] -= origin[:, None]
    return warp_batch(grey, matrices / step[:, None, None], PATCH_SHAPE)


@cache
def _unit_grid(shape: tuple[int, int]) -> np.ndarray:
    """(3, pixels): the homogeneous middle of each patch pixel, in the unit square."""
    down, across = np.meshgrid(*((np.arange(n) + 0.5) / n - 0.5 for n in shape), indexing="ij")
    return np.array([across.ravel(), down.ravel(), np.ones(down.size)], np.float32)
