"""What the node knows of one target, beside what its tracker has learned."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from bitrack_ros.core.estimate import Estimate, Status
from bitrack_ros.core.geometry import Box, Pose
from bitrack_ros.live.history import MAX_SHOTS, Shot

VELOCITY_SECONDS = 0.12


class Mark(NamedTuple):
    """Where a target was on one shot."""

    number: int
    seconds: float
    place: Pose
    """In shares of the image's sides, so that marks outlive a change of its size."""
    lost: bool


def place_on(shot: Shot, box: Box) -> Pose:
    return Pose.of_box(box).rescaled(1 / shot.size[0], 1 / shot.size[1])


class Start(NamedTuple):
    """The frame and box on which a target was started."""

    stamp_ns: int
    checksum: int
    box: Box

    def is_on(self, shot: Shot) -> bool:
        return shot.repeats(self.stamp_ns, self.checksum)


@dataclass
class Track:
    starts: list[Start]
    """All with one box. The last is the one that it runs from."""
    estimate: Estimate
    label: str = ""
    trail: deque[Mark] = field(default_factory=lambda: deque(maxlen=MAX_SHOTS))
    corrected: int = -1
    """The number of the shot on which its pose was last corrected."""
    depth: float | None = None
    """The last that was measured, in metres."""

    @property
    def lost(self) -> bool:
        return self.estimate.status is Status.LOST

    def record(self, shot: Shot, estimate: Estimate, keep_seconds: float) -> None:
        self.estimate = estimate
        self.trail.append(Mark(shot.number, shot.seconds, place_on(shot, estimate.box), self.lost))
        oldest = shot.seconds - max(keep_seconds, VELOCITY_SECONDS)
        while len(self.trail) > 2 and self.trail[1].seconds < oldest:
            self.trail.popleft()

    def mark_on(self, shot: Shot) -> Mark:
        """Where it was on this shot, or on the nearest one that it was followed into."""
        return min(self.trail, key=lambda mark: abs(mark.number - shot.number))

    def shift(self, old: Pose, new: Pose) -> None:
        """Moves the whole trail as `old` moves to `new`, so that a correction is no velocity."""
        across, down = new.x - old.x, new.y - old.y
        wider, higher = new.width / old.width, new.height / old.height
        for index, (number, seconds, place, lost) in enumerate(list(self.trail)):
            moved = Pose(place.x + across, place.y + down, *place.grown(wider, higher)[2:])
            self.trail[index] = Mark(number, seconds, moved, lost)

    def velocity(self, size: tuple[int, int]) -> tuple[float, float]:
        """Of the box's centre, in pixels a second. Zero while it is lost."""
        now = before = self.trail[-1]
        for mark in reversed(self.trail):
            if mark.lost or now.seconds - before.seconds >= VELOCITY_SECONDS:
                break
            before = mark
        span = now.seconds - before.seconds
        if span <= 0:
            return 0.0, 0.0
        across, down = now.place.x - before.place.x, now.place.y - before.place.y
        return across * size[0] / span, down * size[1] / span
