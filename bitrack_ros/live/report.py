"""Every target on one frame, as the node publishes it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from bitrack_ros.core.estimate import Estimate, Status
from bitrack_ros.live.history import Shot
from bitrack_ros.live.track import Track

Vector = tuple[float, float, float]


@dataclass
class Sighting:
    """One target. Its bearing and position are in the camera's optical frame, where known."""

    track: Track
    estimate: Estimate
    velocity: tuple[float, float]
    bearing: Vector | None = None
    position: Vector | None = None

    @property
    def lost(self) -> bool:
        return self.estimate.status is Status.LOST


@dataclass
class Report:
    shot: Shot
    sightings: dict[str, Sighting]
    primary_id: str
    started: Collection[str] | None = None
    """Where a frame is reported again, the targets that have started since."""

    @classmethod
    def of(
        cls,
        shot: Shot,
        tracks: Mapping[str, Track],
        primary_id: str,
        started: Collection[str] | None,
    ) -> "Report":
        sightings = {
            name: Sighting(track, track.estimate, track.velocity(shot.size))
            for name, track in tracks.items()
        }
        return cls(shot, sightings, primary_id, started)

    @property
    def is_repeat(self) -> bool:
        return self.started is not None

    @property
    def primary_is_news(self) -> bool:
        """So that a controller gets its target once for each frame."""
        return self.started is None or self.primary_id in self.started

    @property
    def seen(self) -> dict[str, Sighting]:
        return {name: one for name, one in self.sightings.items() if not one.lost}

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {name: one.estimate for name, one in self.sightings.items()}

    def status_values(self, target_id: str) -> dict[str, str]:
        """A target's entry on `~/status`."""
        sighting = self.sightings[target_id]
        return {
            "id": target_id,
            "status": str(sighting.estimate.status),
            "score": f"{sighting.estimate.score:.6f}",
            "hidden_share": f"{sighting.estimate.hidden_share:.6f}",
            "velocity_x": f"{sighting.velocity[0]:.2f}",
            "velocity_y": f"{sighting.velocity[1]:.2f}",
            "class_id": sighting.track.label,
            "primary": str(target_id == self.primary_id).lower(),
        }
