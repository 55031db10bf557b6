"""A generated scene with known truth: a robot drives behind a post in a warehouse."""

import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from bitrack_ros.core.geometry import Box
from bitrack_ros.media import scene_art
from bitrack_ros.media.frames import Footage, Frame
from bitrack_ros.media.videos import VideoWriter

_NOISE_LEVELS = 5


class Scene(Footage):
    """The same frames every time. The robot moves at one speed, and turns back at the edge.

    The post hides a part of it from about frame 40 to frame 105, and again on the way back.
    """

    def __init__(self, frame_count: int = 150, size: tuple[int, int] = (640, 480)) -> None:
        super().__init__(Path("generated scene"))
        self.frame_count = frame_count
        self.size = size
        self._zoom = np.array(size) / scene_art.SCENE_SIZE
        self._background = cv2.resize(scene_art.warehouse(), size, interpolation=cv2.INTER_AREA)
        self._robot = self._resized(scene_art.robot())
        self._post = self._resized(scene_art.post())
        noise_shape = size[1] + 32, size[0], 3
        self._noise = np.random.default_rng(0).integers(0, _NOISE_LEVELS, noise_shape, np.uint8)

    def box(self, index: int) -> Box:
        """The whole robot's true box on a frame, counted from 0."""
        travel = 150 - abs(index % 300 - 150)
        grown = 1 + 0.0006 * travel
        width, height = (grown * side for side in scene_art.ROBOT_SIZE)
        left, bottom = 70 + 2.5 * travel, 398 + 0.1 * travel + 4 * math.sin(index / 11)
        box = np.array([left, bottom - height, width, height]) * np.tile(self._zoom, 2)
        return tuple(box.round(2).tolist())

    def image(self, index: int) -> np.ndarray:
        """A frame's BGR pixels."""
        image = self._background.copy()
        _paste(image, self._robot, self.box(index))
        _paste(image, self._post, self._post_box)
        shift = index * 13 % 32
        return cv2.add(image, self._noise[shift : shift + self.size[1]], dst=image)

    def hidden(self, index: int) -> np.ndarray:
        """A bool image, true where the post covers the robot's box."""
        post = np.zeros((self.size[1], self.size[0], 3), np.uint8)
        _paste(post, np.repeat(self._post[..., 3:], 4, axis=2), self._post_box)
        x, y, width, height = (round(number) for number in self.box(index))
        hidden = np.zeros(post.shape[:2], bool)
        hidden[y : y + height, x : x + width] = post[y : y + height, x : x + width, 0] > 127
        return hidden

    def save(self, folder: Path) -> Path:
        """Writes the scene as a sequence: video.mp4 and groundtruth_rect.txt."""
        folder.mkdir(parents=True, exist_ok=True)
        with VideoWriter(folder / "video.mp4", self.frame_rate) as video:
            for frame in self:
                video.write(frame.image)
        lines = (",".join(map(str, self.box(index))) + "\n" for index in range(self.frame_count))
        (folder / "groundtruth_rect.txt").write_text("".join(lines))
        return folder

    @property
    def _post_box(self) -> Box:
        return tuple((np.array(scene_art.POST_BOX) * np.tile(self._zoom, 2)).tolist())

    def _resized(self, sprite: np.ndarray) -> np.ndarray:
        across, down = self._zoom / scene_art.DETAIL
        return cv2.resize(sprite, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)

    def _decode(self) -> Iterator[Frame]:
        for index in range(self.frame_count):
            yield Frame(index, self._regular_stamp(index), self.image(index))


def _paste(image: np.ndarray, sprite: np.ndarray, box: Box) -> None:
    """Lays a sprite, whose colours are premultiplied by its alpha, over `box`."""
    x, y, width, height = box
    left, top = int(x), int(y)
    window = image[top : math.ceil(y + height), left : math.ceil(x + width)]
    across, down = width / sprite.shape[1], height / sprite.shape[0]
    placing = [[across, 0, x - left + (across - 1) / 2], [0, down, y - top + (down - 1) / 2]]
    placed = cv2.warpAffine(sprite, np.array(placing), window.shape[1::-1])
    clear = cv2.cvtColor(255 - placed[..., 3], cv2.COLOR_GRAY2BGR)
    behind = cv2.multiply(window, clear, scale=1 / 255)
    window[:] = cv2.add(behind, cv2.cvtColor(placed, cv2.COLOR_BGRA2BGR))
