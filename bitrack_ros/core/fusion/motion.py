"""Where the target is expected next."""

from bitrack_ros.core.geometry import Pose

_MOMENTUM = 0.65
_COASTING = 0.93
"""The share of its speed that an unseen target is taken to keep from frame to frame."""


class Motion:
    """The last known pose, with a quick and a steady estimate of its velocity."""

    def __init__(self, pose: Pose) -> None:
        self.pose = pose
        self._quick = self._steady = 0j  # x + iy, in pixels a frame.

    def expected(self) -> Pose:
        return self._shifted(_MOMENTUM * self._quick)

    def coasted(self, frames: int) -> Pose:
        """Where it would be after this many frames unseen."""
        return self._shifted(self._steady * (1 - _COASTING**frames) / (1 - _COASTING))

    def advance(self, pose: Pose) -> None:
        step = complex(pose.x - self.pose.x, pose.y - self.pose.y)
        self._quick += 0.5 * (step - self._quick)
        self._steady += 0.1 * (step - self._steady)
        self.pose = pose

    def _shifted(self, step: complex) -> Pose:
        return self.pose._replace(x=self.pose.x + step.real, y=self.pose.y + step.imag)
