"""The particle filter that both published methods share, and when it calls the target lost."""

import numpy as np

from bitrack_ros.core.estimate import Estimate, Status
from bitrack_ros.core.geometry import Pose
from bitrack_ros.core.methods.published_settings import MotionSettings
from bitrack_ros.core.particles import Particles, draw_particles
from bitrack_ros.core.patches import PATCH_SHAPE
from bitrack_ros.core.recognition import Recogniser, Sighting

NOTHING_HIDDEN = np.zeros(PATCH_SHAPE, bool)

# Levels of a sighting's familiarity.
_TRUSTED = 0.45
_CERTAIN = 0.7

_TO_GO_ON = 0.3, 0.35
_TO_RESUME = 0.5, 0.5
"""The familiarity, or else the continuity, that it takes."""
_OWN_GREYS = 0.2
_OCCLUDED_SHARE = 0.15
_LOST_SCALE_SPREAD = 0.15
_CAUTIOUS_SHAPE_SPREAD = (0.005, 0.002, 0.015, 0.001)
"""Of scale, aspect, rotation and skew. A box that fits badly would shrink onto a plain spot."""


class ParticleFilter:
    """Proposes poses about the last result, and moves to the one that a method picks."""

    def __init__(self, frame: np.ndarray, pose: Pose, seed: int) -> None:
        self.pose = pose
        """The last result or, while lost, the last known."""
        self.is_lost = False
        self.is_sure = True
        """Whether the last candidate was so like the target that it may be learned from."""
        self.random = np.random.default_rng(seed)
        self.recogniser = Recogniser(frame, pose)
        self.sighting = self.recogniser.look(frame, pose)

    def propose(self, frame: np.ndarray, motion: MotionSettings) -> Particles:
        """Particles about the last result or, while lost, about the likeliest place near it."""
        centre = self.pose
        if self.is_lost:
            zoom = float(np.exp(self.random.normal(0, _LOST_SCALE_SPREAD)))
            centre = self.recogniser.find(frame, [centre, centre.grown(zoom, zoom)])
        about = np.tile(centre, (motion.particles, 1))
        return draw_particles(frame, about, self.spread(motion), self.random)

    def spread(self, motion: MotionSettings) -> np.ndarray:
        """The settings' spread, narrower in shape while the last result is unfamiliar."""
        shape = np.array([motion.scale, motion.aspect, motion.rotation, motion.skew])
        certainty = np.interp(self.sighting.familiarity, (0.4, _CERTAIN), (0, 1))
        shape = np.maximum(certainty * shape, np.minimum(shape, _CAUTIOUS_SHAPE_SPREAD))
        return np.array([motion.x, motion.y, *shape])

    def settle(self, frame: np.ndarray, candidate: np.ndarray) -> None:
        """Moves to the best candidate's pose, unless the target is not there: then it is lost."""
        pose = Pose(*candidate.tolist()).kept_in(frame.shape)
        self.sighting = self.recogniser.look(frame, pose)
        self.is_sure = self._shows_target(self.sighting) and self.sighting.familiarity > _TRUSTED
        if not self._shows_target(self.sighting):
            # The method may have jumped off a target that is still there.
            pose = self.recogniser.find(frame, [self.pose]).kept_in(frame.shape)
            self.sighting = self.recogniser.look(frame, pose)
            self.is_lost = True
        self.is_lost = not self._shows_target(self.sighting)
        if not self.is_lost:
            self.pose = pose
            self.recogniser.follow(self.sighting)

    def _shows_target(self, seen: Sighting) -> bool:
        """A turning target is unfamiliar, but it changes gradually and keeps its greys."""
        familiarity, continuity = _TO_RESUME if self.is_lost else _TO_GO_ON
        is_changing = seen.continuity > continuity and seen.grey_agreement > _OWN_GREYS
        return seen.familiarity > familiarity or is_changing

    def remember(self, hidden: np.ndarray = NOTHING_HIDDEN) -> None:
        """Learns to recognise the last result, but for its `hidden` pixels."""
        self.recogniser.learn(self.sighting, hidden)

    def estimate(self, hidden: np.ndarray = NOTHING_HIDDEN) -> Estimate:
        if self.is_lost:
            return Estimate.at(self.pose, 0.0, Status.LOST, ~NOTHING_HIDDEN)
        status = Status.OCCLUDED if hidden.mean() > _OCCLUDED_SHARE else Status.TRACKING
        return Estimate.at(self.pose, max(self.sighting.familiarity, 0.0), status, hidden.copy())

    def correct(self, frame: np.ndarray, pose: Pose) -> None:
        self.pose, self.is_lost = pose, False
        self.sighting = self.recogniser.look(frame, pose)
        self.recogniser.follow(self.sighting, rate=1.0)

    def rescale(self, across: float, down: float) -> None:
        self.pose = self.pose.rescaled(across, down)
