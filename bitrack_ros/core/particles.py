"""The affine particle filter that both published methods share."""

import numpy as np

from bitrack_ros.core.geometry import MIN_SIDE, Pose
from bitrack_ros.core.methods.published_settings import MotionSettings
from bitrack_ros.core.patches import PATCH_SIDE


def draw_particles(pose: Pose, motion: MotionSettings, random: np.random.Generator) -> np.ndarray:
    """Candidate poses (n, 6) from a Gaussian about `pose`. The first is `pose` itself."""
    steps = random.standard_normal((motion.particles, 6))
    steps[0] = 0
    steps *= (
        motion.x,
        motion.y,
        motion.scale * PATCH_SIDE,
        motion.aspect,
        motion.rotation,
        motion.skew,
    )
    poses = steps + pose
    poses[:, 2] = np.maximum(poses[:, 2], MIN_SIDE)
    poses[:, 3] = np.maximum(poses[:, 2] * (pose.height / pose.width + steps[:, 3]), MIN_SIDE)
    return poses
