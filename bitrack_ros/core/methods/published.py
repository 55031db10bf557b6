"""What the two published methods have in common."""

import numpy as np

from bitrack_ros.core.config import TrackerConfig
from bitrack_ros.core.geometry import Pose
from bitrack_ros.core.particle_filter import ParticleFilter

BATCH = 5
"""Both papers update their model every five frames."""


class PublishedMethod:
    """A particle filter, to which each paper adds an appearance model and an `update`."""

    config: TrackerConfig
    filter: ParticleFilter

    def correct(self, frame: np.ndarray, pose: Pose) -> None:
        self.filter.correct(frame, pose)

    def rescale(self, across: float, down: float) -> None:
        self.filter.rescale(across, down)
