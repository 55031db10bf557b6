"""Tracking by Bi-2DPCA with a sparse error image."""

import numpy as np

from bitrack_ros.core.config import TrackerConfig
from bitrack_ros.core.estimate import Estimate, Status
from bitrack_ros.core.geometry import Pose
from bitrack_ros.core.particles import draw_particles
from bitrack_ros.core.patches import PATCH_SHAPE, sample_patches
from bitrack_ros.core.sparse import sparse_code
from bitrack_ros.core.subspace import Bi2dpca

START_UP_FRAMES = 8
BATCH = 5
SHORTLIST = 60


class Bi2dpcaMethod:
    """The first paper's tracker."""

    def __init__(self, frame: np.ndarray, pose: Pose, config: TrackerConfig) -> None:
        self.config, self.pose = config, pose
        self.random = np.random.default_rng(config.seed)
        self.collected = [sample_patches(frame, np.array([pose]))[0]]
        self.subspace: Bi2dpca | None = None

    def update(self, frame: np.ndarray) -> Estimate:
        poses = draw_particles(self.pose, self.config.motion, self.random)
        patches = sample_patches(frame, poses)
        if self.subspace is None:
            best = int(((patches - self.collected[0]) ** 2).sum(axis=(1, 2)).argmin())
            hidden = np.zeros(PATCH_SHAPE, bool)
        else:
            best, hidden = self._most_likely(self.subspace, patches)
        self.pose = Pose(*poses[best].tolist()).kept_in(frame.shape)
        self._learn(patches[best], hidden)
        status = Status.OCCLUDED if hidden.mean() > 0.15 else Status.TRACKING
        return Estimate.at(self.pose, 1 - hidden.mean(), status, hidden)

    def correct(self, frame: np.ndarray, pose: Pose) -> None:
        self.pose = pose

    def rescale(self, across: float, down: float) -> None:
        self.pose = self.pose.rescaled(across, down)

    def _most_likely(self, subspace: Bi2dpca, patches: np.ndarray) -> tuple[int, np.ndarray]:
        sparsity = self.config.bi2dpca.sparsity
        rough = sparse_code(subspace, patches, sparsity, iterations=1).objective
        shortlist = np.argsort(rough)[:SHORTLIST]
        code = sparse_code(subspace, patches[shortlist], sparsity)
        best = (
            code.objective / subspace.noise_variance + subspace.energy(code.coefficients)
        ).argmin()
        return int(shortlist[best]), code.outliers[best] != 0

    def _learn(self, patch: np.ndarray, hidden: np.ndarray) -> None:
        settings = self.config.bi2dpca
        if hidden.mean() > 0.6:
            return
        if self.subspace is not None and hidden.mean() > 0.1:
            patch = np.where(hidden, self.subspace.mean, patch)
        self.collected.append(patch.copy())
        if self.subspace is None and len(self.collected) == START_UP_FRAMES:
            self.subspace = Bi2dpca(np.array(self.collected), settings.rank)
            self.collected = []
        elif self.subspace is not None and len(self.collected) == BATCH:
            self.subspace.learn(np.array(self.collected), settings.forgetting)
            self.collected = []
