"""The default method: a correlation filter, Bi-2DPCA and 2D-LDA, each doing what it is good at."""

import numpy as np
from scipy.special import expit

from bitrack_ros.core.config import TrackerConfig
from bitrack_ros.core.estimate import Estimate, Status
from bitrack_ros.core.fusion.appearance import Appearance, Observation
from bitrack_ros.core.fusion.evidence import Judge
from bitrack_ros.core.fusion.motion import Motion
from bitrack_ros.core.fusion.occlusion import OcclusionModel
from bitrack_ros.core.fusion.search import Search
from bitrack_ros.core.geometry import Pose
from bitrack_ros.core.patches import PATCH_SHAPE

_OCCLUDED_SHARE = 0.15
_SURE = 70
_PATIENCE = 4.0
_LOST_BELOW = -1.0
_LEARN_ABOVE = -2.0


class FusionMethod:
    def __init__(self, frame: np.ndarray, pose: Pose, config: TrackerConfig) -> None:
        self.config = config
        self.appearance = Appearance(frame, pose)
        self.occlusion = OcclusionModel(frame, pose)
        self.judge = Judge()
        self.doubt = 0.0
        self.motion = Motion(pose)
        self.search: Search | None = None
        self.hidden: np.ndarray | None = None

    def update(self, frame: np.ndarray) -> Estimate:
        seen = self._follow(frame) if self.search is None else self._find(frame, self.search)
        if seen is None:
            return Estimate.at(self.motion.pose, 0.0, Status.LOST, np.ones(PATCH_SHAPE, bool))
        mask = self.occlusion.mask(frame, seen.pose)
        hidden_share = np.count_nonzero(mask) / mask.size
        self.hidden = mask if self.occlusion.support > _SURE else None
        log_odds = self.judge.still_there(seen.cues, hidden_share)
        if log_odds > _LEARN_ABOVE:
            self._learn(frame, seen)
        status = Status.TRACKING if hidden_share < _OCCLUDED_SHARE else Status.OCCLUDED
        return Estimate.at(seen.pose, expit(log_odds), status, mask)

    def correct(self, frame: np.ndarray, pose: Pose) -> None:
        self._restart(pose)

    def rescale(self, across: float, down: float) -> None:
        self.motion = Motion(self.motion.pose.rescaled(across, down))

    def _follow(self, frame: np.ndarray) -> Observation | None:
        seen = self.appearance.examine(frame, self.motion.expected(), self.hidden)
        hidden_share = 0.0 if self.hidden is None else float(self.hidden.mean())
        self.doubt = max(
            self.doubt + _LOST_BELOW - self.judge.still_there(seen.cues, hidden_share), 0
        )
        if self.doubt > _PATIENCE:
            self.search = Search(self.appearance, self.judge)
            return None
        self.motion.advance(seen.pose)
        return seen

    def _find(self, frame: np.ndarray, search: Search) -> Observation | None:
        seen = search.look(frame, self.motion)
        if seen is not None:
            self._restart(seen.pose)
        return seen

    def _restart(self, pose: Pose) -> None:
        self.motion, self.search, self.hidden = Motion(pose), None, None
        self.doubt = 0.0
        self.occlusion.forget_occluder()

    def _learn(self, frame: np.ndarray, seen: Observation) -> None:
        self.appearance.learn(frame, seen, self.hidden)
        self.occlusion.learn()
        if self.hidden is None:
            self.judge.learn(seen.cues)
