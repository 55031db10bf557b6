"""The running tracks: each can start on a past frame, and catches up to the present."""

import math
from collections.abc import Collection

import numpy as np

from bitrack_ros.core.config import TrackerConfig
from bitrack_ros.core.errors import InputError
from bitrack_ros.core.estimate import Estimate
from bitrack_ros.core.geometry import Box
from bitrack_ros.core.targets import Targets
from bitrack_ros.live.history import History, Shot
from bitrack_ros.live.track import Start, Track, place_on

CATCH_UP_UPDATES = 120
"""Beyond this many updates, catching up skips frames, as the camera does not wait for it."""
MAX_STRIDE = 3


class Tracks:
    def __init__(self, config: TrackerConfig, history: History) -> None:
        self.by_id: dict[str, Track] = {}
        self.targets = Targets(config)
        self._history = history

    def advance(self, shot: Shot, only: Collection[str] | None = None) -> None:
        """Follows the targets into `shot`, unless it is damaged."""
        if (image := self._history.pixels(shot)) is not None:
            for target_id, estimate in self.targets.update(image, only).items():
                self._record(target_id, shot, estimate)

    def start(self, target_id: str, shot: Shot, box: Box, label: str = "") -> None:
        """Starts a target, or starts it over. On a past shot, it then has to `catch_up`."""
        estimate = self.targets.add(target_id, self._pixels(shot), box)
        starts, old = [Start(shot.stamp_ns, shot.checksum, box)], self.by_id.get(target_id)
        # A looping bag sends its ROI again while its last frame is still the newest.
        if old and old.starts[0].box == box and not old.starts[0].is_on(shot):
            starts.insert(0, old.starts[0])
        self.by_id[target_id] = Track(starts, estimate, label)
        self._record(target_id, shot, estimate)

    def revive(self, target_id: str, shot: Shot, box: Box) -> None:
        """Like `start` for a lost target, but keeps what it has learned."""
        estimate = self.targets.correct(target_id, self._pixels(shot), box)
        self.by_id[target_id].trail.clear()
        self._record(target_id, shot, estimate)

    def catch_up(self, target_ids: Collection[str], shot: Shot, present: Shot) -> None:
        """Follows these targets from `shot` to the present."""
        later = [one for one in self._history.after(shot) if one.number <= present.number]
        if target_ids and later:
            stride = min(math.ceil(len(later) * len(target_ids) / CATCH_UP_UPDATES), MAX_STRIDE)
            for one in later[(len(later) - 1) % stride :: stride]:
                self.advance(one, target_ids)

    def correct(self, target_id: str, shot: Shot, box: Box, present: Shot) -> None:
        """Takes out of the present pose the error that `box` shows the track to have had on `shot`.

        That costs one step however late the box is, where following it anew costs one a frame.
        """
        track = self.by_id[target_id]
        # The last correction has changed that error, and acting on it again makes the box swing.
        if shot.number <= track.corrected and shot is not present:
            return
        track.corrected = present.number
        then, measured = track.mark_on(shot).place, place_on(shot, box)
        track.shift(then, measured)
        corrected = track.trail[-1].place.rescaled(*present.size).box
        try:
            self.targets.correct(target_id, self._pixels(present), corrected)
        except InputError:  # The target has all but left the image since.
            track.shift(measured, then)

    def remove(self, target_id: str) -> None:
        self.targets.remove(target_id)
        self.by_id.pop(target_id, None)

    def started_on(self, shot: Shot) -> list[str]:
        """The targets whose first frame this is, as when a bag loops."""
        return [
            name
            for name, track in self.by_id.items()
            if any(start.is_on(shot) for start in track.starts)
        ]

    def _pixels(self, shot: Shot) -> np.ndarray:
        image = self._history.pixels(shot)
        if image is None:
            raise InputError("its frame is damaged")
        return image

    def _record(self, target_id: str, shot: Shot, estimate: Estimate) -> None:
        self.by_id[target_id].record(shot, estimate, self._history.settings.seconds)
