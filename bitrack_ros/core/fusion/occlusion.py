"""The occlusion mask: strange spots that form one piece, reaching in from the box's edge."""

from collections import deque

import cv2
import numpy as np

from bitrack_ros.core.fusion.features import colour_picture
from bitrack_ros.core.fusion.strangeness import GRID, Reading, Strangeness, colour_histogram
from bitrack_ros.core.geometry import Pose
from bitrack_ros.core.patches import PATCH_SHAPE

_SUREST = 2.5
_APPEARS, _VANISHES = 22.0, 10.0
"""Summed log-odds of the best piece."""
_EVERYWHERE = 1.0
"""How much of the evidence that all the box shares is put down to light or a turn."""
_SHARED_FROM = -1.0
_OWN_COLOURS = 0.7
_LEARN_EVERY = 5
_DELAY = 2
"""Readings wait this many lessons, since an occluder is only recognised once it is well in."""
_LEAK = 0.05
"""Hidden spots are learned slowly all the same, so that a wrong mask does not stay for ever."""


def _pieces() -> np.ndarray:
    """(n, GRID²): the parts that straight edges, of 16 directions, cut off the box."""
    across, down = np.meshgrid(*[np.arange(GRID) - (GRID - 1) / 2] * 2)
    angles = np.arange(16)[:, None, None] * np.pi / 8
    depths = across.ravel() * np.cos(angles) + down.ravel() * np.sin(angles)
    pieces = np.clip(depths - np.arange(-10, 10)[:, None], 0, 1).reshape(-1, GRID**2)
    shares = pieces.mean(axis=1)
    return pieces[(shares > 0.08) & (shares < 0.85)].astype(np.float32)


_PIECES = _pieces()
_r = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, GRID)] * 2))
_RADIAL = np.clip((0.85 - _r) * 2.5, -1, 1).astype(np.float32)
_CENTRE = 0.4
_WEAK = 0.2
_EARLY = 1.0
_EMA = 0.5
_PIECE = 1.0
_HOLD = 0.0
_OUT = 0.0


class OcclusionModel:
    def __init__(self, frame: np.ndarray, pose: Pose) -> None:
        picture = colour_picture(frame, pose, PATCH_SHAPE)
        self._strangeness = Strangeness(picture)
        self._reading = self._strangeness.read(picture)
        self._waiting: deque[Reading] = deque()
        self._frames = 0
        self.forget_occluder()

    def forget_occluder(self) -> None:
        """For when the track was interrupted: what came just before may have been an occluder."""
        self._evidence = np.full((GRID, GRID), -1, np.float32)
        self._hidden = np.zeros((GRID, GRID), bool)
        self._waiting.clear()

    def mask(self, frame: np.ndarray, pose: Pose) -> np.ndarray:
        """Which pixels of the target at `pose` are hidden in this, the next frame."""
        self._reading = self._strangeness.read(colour_picture(frame, pose, PATCH_SHAPE))
        log_odds = self._reading.log_odds
        shared = np.partition(log_odds, GRID**2 // 4, axis=None)[GRID**2 // 4]
        log_odds = log_odds - _EVERYWHERE * max(shared - _SHARED_FROM, 0) - _EARLY * max(1 - self._frames / 20, 0) + _HOLD * self._hidden.astype(np.float32)
        log_odds = np.minimum(np.maximum(log_odds, -_SUREST), _SUREST)
        self._evidence += _EMA * (log_odds - self._evidence)

        support = _PIECES @ (self._evidence * (1 + _CENTRE * _RADIAL)).ravel()
        best = support.argmax()
        self.support = float(support[best])
        if support[best] < (_VANISHES if self._hidden.any() else _APPEARS):
            self._hidden = np.zeros((GRID, GRID), bool)
            return np.zeros(PATCH_SHAPE, bool)
        outline = self._outline((log_odds + self._evidence) / 2, _PIECES[best].reshape(GRID, GRID))
        self._hidden = outline > 0
        return cv2.resize(outline, PATCH_SHAPE) > 0

    def learn(self) -> None:
        """Accepts the last frame given to `mask` as a view of the target."""
        self._frames += 1
        if self._frames % _LEARN_EVERY:
            return
        self._waiting.append(self._reading)
        if len(self._waiting) > min(_DELAY, self._frames // (2 * _LEARN_EVERY)):
            near_hidden = cv2.dilate(self._hidden.astype(np.float32), np.ones((3, 3), np.uint8))
            self._strangeness.learn(self._waiting.popleft(), 1 - (1 - _LEAK - _WEAK * min(max((70 - self.support) / 50, 0), 1)) * near_hidden)

    def _outline(self, log_odds: np.ndarray, piece: np.ndarray) -> np.ndarray:
        """Bends the straight piece to the evidence, and then to the occluder's own colours."""
        log_odds = log_odds + _OUT + _PIECE * (2 * piece - 1)
        hidden = 1 / (1 + np.exp(-2 * cv2.GaussianBlur(log_odds, (5, 5), 0)))
        colours = self._reading.colours
        occluder, target = (
            colour_histogram(colours, share)[colours] / (cv2.mean(share)[0] + 0.01) + 0.01
            for share in (hidden, 1 - hidden)
        )
        return cv2.GaussianBlur(log_odds + _OWN_COLOURS * np.log(occluder / target), (5, 5), 0)
