"""Affine particles: poses drawn about the last one, and the grey patches under them."""

from typing import NamedTuple

import cv2
import numpy as np

from bitrack_ros.core.geometry import Pose, pose_matrices
from bitrack_ros.core.patches import PATCH_SIDE, cut, warp_batch
from bitrack_ros.core.stacks import squared_norms

_MAX_REGION_SIDE = 160
_MAX_ENLARGED_SIDE = 512
_ENLARGEMENT = 8


class Particles(NamedTuple):
    """n candidates for the target's place in one frame."""

    poses: np.ndarray
    """(n, 6), with the columns of `Pose`."""
    patches: np.ndarray
    """(n, side, side), 8-bit grey."""
    motion_costs: np.ndarray
    """(n,): minus the logarithm of the motion prior, up to a constant."""


def draw_particles(
    frame: np.ndarray, about: np.ndarray, spread: np.ndarray, random: np.random.Generator, side: int
) -> Particles:
    """One Gaussian step from each of (n, 6) poses. The first stays where it is.

    `spread` has the standard deviations of x, y, log scale, log aspect, rotation and skew.
    """
    normal = random.standard_normal(about.shape)
    normal[0] = 0
    steps = normal * spread
    poses = about + steps
    poses[:, 2:4] = about[:, 2:4] * np.exp(steps[:, 2:4].cumsum(axis=1))
    motion_costs = 0.5 * squared_norms(normal * (spread > 0))
    return Particles(poses, sample_patches(frame, poses, side), motion_costs)


def sample_patches(frame: np.ndarray, poses: np.ndarray, side: int = PATCH_SIDE) -> np.ndarray:
    """The 8-bit grey patches (n, side, side) of (n, 6) poses that lie near each other.

    Their surroundings are first reduced to about the patches' resolution, which keeps fine
    texture on a large target from aliasing.
    """
    matrices = pose_matrices(poses)
    reach = (np.abs(matrices[:, 0]) + np.abs(matrices[:, 1])) / 2
    low, high = (matrices[:, 2] - reach).min(axis=1), (matrices[:, 2] + reach).max(axis=1)
    step = np.maximum(poses[0, 2:4] / side, (high - low) / _MAX_REGION_SIDE)
    size = np.ceil((high - low) / step).astype(int) + 2
    origin, extent = low - step, size * step
    region = cut(frame, Pose.of_box((*origin, *extent)), tuple(size.tolist()), oversampling=4)
    if region.ndim == 3:
        region = cv2.cvtColor(region, cv2.COLOR_BGR2GRAY)
    # Interpolating the region once, and then taking nearest pixels, halves the cost of the warp.
    size = np.minimum(size * _ENLARGEMENT, _MAX_ENLARGED_SIDE)
    region = cv2.resize(region, tuple(size.tolist()))
    matrices[:, 2] -= origin[:, None]
    matrices *= (size / extent)[:, None, None]
    return warp_batch(region, matrices, (side, side), cv2.INTER_NEAREST)


def grey_values(patches: np.ndarray) -> np.ndarray:
    """8-bit patches as the papers' values, from 0 to 1."""
    return np.multiply(patches, np.float32(1 / 255), dtype=np.float32)
