"""The particle filter that both published methods share, and when it calls the target lost."""

import numpy as np

from bitrack_ros.core.detail import find
from bitrack_ros.core.estimate import Estimate
from bitrack_ros.core.geometry import Pose
from bitrack_ros.core.methods.published_settings import MotionSettings
from bitrack_ros.core.particles import Particles, draw_particles
from bitrack_ros.core.patches import PATCH_SHAPE, PATCH_SIDE
from bitrack_ros.core.recognition import CERTAIN, FAMILIAR, TRUSTED, Recogniser

NOTHING_HIDDEN = np.zeros(PATCH_SHAPE, bool)

_CAUTIOUS_SHAPE_SPREAD = (0.005, 0.002, 0.015, 0.001)
"""Of scale, aspect, rotation and skew. A box that fits badly would shrink onto a plain spot."""
_SHAPE_RATE = 0.15
_SEARCH_SCALE_SPREAD = 0.1
_WORTH_A_JUMP = 0.55
"""The familiarity of a place to which the particles are moved."""


class ParticleFilter:
    """Proposes poses about the last result, and moves to the one that a method picks.

    `side` is that of the patches. A cautious filter changes its box's shape only slowly while the
    target is unfamiliar.
    """

    pose: Pose
    usual_shape: np.ndarray
    """Width, height, rotation and skew, over the last frames on which it was well seen."""

    def __init__(
        self, frame: np.ndarray, pose: Pose, seed: int, side: int, is_cautious: bool
    ) -> None:
        self.side, self.is_cautious = side, is_cautious
        self.random = np.random.default_rng(seed)
        self.recogniser = Recogniser(frame, pose)
        self.correct(frame, pose)

    @property
    def is_lost(self) -> bool:
        return self.recogniser.is_lost

    @property
    def is_familiar(self) -> bool:
        """Whether the last candidate was enough like the target for a method to learn from it."""
        return self.took_candidate and self.sighting.familiarity > FAMILIAR

    def propose(self, frame: np.ndarray, motion: MotionSettings) -> Particles:
        """Particles about the last result or, after a doubtful one, where it is recognised."""
        centre, spread = self.pose, self.spread(motion)
        if not self._is_sure and (found := self._recognised_nearby(frame)):
            centre = found
            spread[:2] = np.minimum(spread[:2], np.divide(found[2:4], 2 * PATCH_SIDE))
        about = np.tile(centre, (motion.particles, 1))
        return draw_particles(frame, about, spread, self.random, self.side)

    def spread(self, motion: MotionSettings) -> np.ndarray:
        """The standard deviations that `draw_particles` takes."""
        shape = np.array([motion.scale, motion.aspect, motion.rotation, motion.skew])
        if self.is_cautious:
            shape = np.maximum(self._certainty * shape, np.minimum(shape, _CAUTIOUS_SHAPE_SPREAD))
        return np.array([motion.x, motion.y, *shape])

    def settle(self, frame: np.ndarray, candidate: np.ndarray) -> None:
        """Moves to the best candidate's pose, unless the target is not there: then it is lost."""
        pose = Pose(*candidate.tolist()).kept_in(frame.shape)
        was_lost = self.is_lost
        self.sighting = self.recogniser.judge(frame, pose, self.pose)
        self.took_candidate = not self.is_lost
        if self.is_lost and not was_lost and (found := self._recognised_nearby(frame)):
            # The particles missed it: it has leapt, or the light has.
            pose = found.kept_in(frame.shape)
            self.sighting = self.recogniser.judge(frame, pose, self.pose)
        if not self.is_lost:
            self.pose = pose
            self.usual_shape += _SHAPE_RATE * self._certainty * (pose[2:] - self.usual_shape)

    def remember(self, weights: np.ndarray | float = 1.0) -> None:
        """Learns to recognise the last result if there is little doubt, with a weight a pixel."""
        if self._is_sure:
            self.recogniser.learn(self.sighting, weights)

    def estimate(self, hidden: np.ndarray = NOTHING_HIDDEN) -> Estimate:
        if self.is_lost:
            return Estimate.lost(self.pose)
        return Estimate.seen(self.pose, max(self.sighting.familiarity, 0.0), hidden.copy())

    def correct(self, frame: np.ndarray, pose: Pose) -> None:
        self.pose, self.took_candidate = pose, True
        self.usual_shape = np.array(pose[2:], float)
        self.sighting = self.recogniser.accept(frame, pose)

    def rescale(self, across: float, down: float) -> None:
        self.pose = self.pose.rescaled(across, down)
        self.usual_shape[:2] *= across, down

    @property
    def _is_sure(self) -> bool:
        return self.took_candidate and self.sighting.familiarity > TRUSTED

    @property
    def _certainty(self) -> float:
        return float(np.interp(self.sighting.familiarity, (TRUSTED, CERTAIN), (0, 1)))

    def _recognised_nearby(self, frame: np.ndarray) -> Pose | None:
        """Looks for the target in three shapes or, to save time unless it is lost, in one."""
        zoom = float(np.exp(self.random.normal(0, _SEARCH_SCALE_SPREAD)))
        usual = Pose(*self.pose[:2], *self.usual_shape.tolist())
        sought = [usual, usual.grown(zoom, zoom), self.pose]
        if not self.is_lost:
            sought = [sought[self.random.integers(len(sought))]]
        familiarity, found = max(find(frame, pose, self.recogniser.detail) for pose in sought)
        return found if familiarity > _WORTH_A_JUMP else None
