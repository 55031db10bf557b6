"""All that is known of the target's looks, put to two uses: examining a place, and learning."""

import math
from typing import NamedTuple

import numpy as np

from bitrack_ros.core.fusion.alignment import Aligner
from bitrack_ros.core.fusion.evidence import Cues
from bitrack_ros.core.fusion.locator import Locator, Sighting
from bitrack_ros.core.fusion.memory import Memory, views_of
from bitrack_ros.core.fusion.scale import ScaleFilter
from bitrack_ros.core.geometry import Pose

_LOOK_ALIKES = 5
_SMALLEST_SIDE = 8.0
_SCALE_WHEN_HIDDEN = 0.0
_ALIGN_HIDDEN = 1
_LEARN_HIDDEN = 1
_LE = 1
_RELAX = 0.02
_LP = -9


class Observation(NamedTuple):
    """The likeliest pose near some place, and what speaks for its being the target."""

    pose: Pose
    cues: Cues
    sighting: Sighting
    view: np.ndarray


class Appearance:
    def __init__(self, frame: np.ndarray, pose: Pose) -> None:
        self.locator = Locator(frame, pose)
        sighting = self.locator.locate(frame, pose)._replace(offset=(0.0, 0.0))
        self.scale = ScaleFilter(sighting, self.locator.size)
        self._aspect = pose.width / pose.height
        self.aligner = Aligner(frame, pose)
        self.memory = Memory(views_of(frame, [pose])[0], self._look_alikes(frame, sighting))
        self._smallest_side = min(_SMALLEST_SIDE, pose.side)
        self._lessons = self._frames = 0

    def examine(
        self, frame: np.ndarray, expected: Pose, hidden: np.ndarray | None = None
    ) -> Observation:
        """Looks around `expected`, leaving out the part of the target that was `hidden`."""
        sighting = self.locator.locate(frame, expected, hidden)
        growth = self.scale.growth(sighting) if hidden is None or _SCALE_WHEN_HIDDEN else 1.0
        if hidden is not None:
            growth **= _SCALE_WHEN_HIDDEN
        pose = sighting.pose.grown(growth, growth)
        pose = self.aligner.refine(frame, pose, hidden)
        pose = self._plausible(pose, frame)
        view = views_of(frame, [pose])[0]
        cues = Cues(
            peak=math.log(max(sighting.peak, 0) + 0.02),
            colour=sighting.colour,
            resemblance=float(self.memory.resemblance(view[None])[0]),
            colour_distance=math.log(self.memory.colour_distance(view) + 0.03),
            margin=min(max(self.memory.margin(view), -0.5), 1.2),
            palette=sighting.palette,
        )
        return Observation(pose, cues, sighting, view)

    def learn(self, frame: np.ndarray, seen: Observation, hidden: np.ndarray | None) -> None:
        """The filter learns from every frame. The others take turns, and only from whole views."""
        self._frames += 1
        if self._frames % _LE == 0 or seen.cues.peak < _LP:
            self.locator.learn(seen.sighting, hidden if _LEARN_HIDDEN == 1 else None)
        if hidden is not None:
            return
        self._lessons += 1
        if self._lessons % 4 == 0:
            self.scale.learn(seen.sighting, seen.pose.side / seen.sighting.pose.side)
        elif self._lessons % 4 == 2:
            self.aligner.learn(frame, seen.pose)
        elif self._lessons % 8 == 3:
            self.memory.learn(seen.view, self._look_alikes(frame, seen.sighting))

    def _look_alikes(self, frame: np.ndarray, sighting: Sighting) -> np.ndarray:
        return views_of(frame, self.locator.look_alikes(sighting, _LOOK_ALIKES))

    def _plausible(self, pose: Pose, frame: np.ndarray) -> Pose:
        largest = 1.2 * math.sqrt(frame.shape[0] * frame.shape[1])
        factor = min(max(pose.side, self._smallest_side), largest) / pose.side
        back = (self._aspect * pose.height / pose.width) ** (_RELAX / 2)
        return pose.grown(factor * back, factor / back).kept_in(frame.shape)
