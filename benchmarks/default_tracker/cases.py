"""Occlusions and absences with known truth, made from any annotated footage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.default_tracker.footage import Clip

SHAPES = ("straight", "slanted", "round")
LEAD_IN = 40
ABSENCE = 40


class Shot(NamedTuple):
    """One frame of a case."""

    image: np.ndarray
    box: np.ndarray | None
    """None while the target is absent."""
    phase: str
    cover: np.ndarray | None = None
    """The occluder's pixels, as a bool image."""


@dataclass
class Occluder:
    """A cut-out that moves with the target's box, and enters it from one side."""

    texture: np.ndarray
    side: int
    shape: str
    overhang: float
    """How far it reaches past the box, relative to the box."""

    @classmethod
    def drawn(cls, donor: Clip, box: np.ndarray, random: np.random.Generator) -> "Occluder":
        image = donor.frames[random.integers(len(donor.frames))]
        size = np.minimum(box[2:] * random.uniform(1.5, 3), image.shape[1::-1]).astype(int)
        x, y = (random.integers(room + 1) for room in image.shape[1::-1] - size)
        texture = np.array(image[y : y + size[1], x : x + size[0]])
        shape = SHAPES[random.integers(len(SHAPES))]
        return cls(texture, int(random.integers(4)), shape, random.choice([0.0, 0.15, 0.3]))

    def over(self, image: np.ndarray, box: np.ndarray, depth: float) -> tuple[np.ndarray, ...]:
        """The image with `depth` of the box covered, and the pixels that the occluder takes."""
        x, y, width, height = box
        rows, columns = image.shape[:2]
        left, top = max(int(x - width), 0), max(int(y - height), 0)
        right, bottom = min(int(x + 2 * width), columns), min(int(y + 2 * height), rows)
        image, cover = image.copy(), np.zeros((rows, columns), bool)
        if right <= left or bottom <= top:
            return image, cover
        u, v = np.meshgrid(
            (np.arange(left, right, dtype=np.float32) + 0.5 - np.float32(x)) / np.float32(width),
            (np.arange(top, bottom, dtype=np.float32) + 0.5 - np.float32(y)) / np.float32(height),
        )
        inward, along = [(u, v), (1 - u, v), (v, u), (1 - v, u)][self.side]
        along = along - 0.5
        edge = {"straight": 0, "slanted": 0.4 * along, "round": 0.1 - 1.2 * along**2}[self.shape]
        inside = (inward < depth + edge) & (inward > -self.overhang)
        inside &= np.abs(along) < 0.5 + self.overhang
        slid = (inward - depth + 1.6) / 2, (along + 1) / 2
        across, down = slid if self.side < 2 else slid[::-1]
        size = self.texture.shape
        maps = (across * size[1]).astype(np.float32), (down * size[0]).astype(np.float32)
        texture = cv2.remap(self.texture, *maps, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        image[top:bottom, left:right][inside] = texture[inside]
        cover[top:bottom, left:right] = inside
        return image, cover


def excerpt(clip: Clip, length: int, random: np.random.Generator) -> Clip:
    """`length` frames from a random start. A clip that is too short is played back and forth."""
    count = len(clip.frames)
    steps = (random.integers(max(count - length, 0) + 1) + np.arange(length)) % (2 * count - 2)
    indices = np.minimum(steps, 2 * count - 2 - steps)
    return Clip([clip.frames[index] for index in indices], clip.boxes[indices])


def untouched(clip: Clip, step: int = 1) -> Iterator[Shot]:
    return (
        Shot(*shot, "before") for shot in zip(clip.frames[::step], clip.boxes[::step], strict=True)
    )


def relit(clip: Clip, gain: float) -> Iterator[Shot]:
    """The exposure changes by `gain` over 5 frames, after the lead-in."""
    for index, (image, box) in enumerate(zip(*clip, strict=True), start=-LEAD_IN):
        image = cv2.convertScaleAbs(image, alpha=np.interp(index, [0, 5], [1, gain]))
        yield Shot(image, box, "before" if index < 5 else "after")


def partly_hidden(
    clip: Clip, donor: Clip, random: np.random.Generator, slide: int = 10
) -> Iterator[Shot]:
    """An occluder slides over 40% of the box, stays for 25 frames, and leaves."""
    ramp = np.arange(1, slide + 1) * 0.4 / slide
    depths = [0] * LEAD_IN + [*ramp] + [0.4] * 25 + [*ramp[-2::-1]] + [0] * 10
    clip = excerpt(clip, len(depths), random)
    occluder = Occluder.drawn(donor, clip.boxes[LEAD_IN], random)
    for index, (image, box, depth) in enumerate(zip(*clip, depths, strict=True)):
        if depth == 0:
            yield Shot(image, box, "before" if index < LEAD_IN else "after")
        else:
            image, cover = occluder.over(image, box, depth)
            phase = "arriving" if index < LEAD_IN + slide else "leaving"
            yield Shot(
                image, box, "staying" if phase == "leaving" and depth > 0.399 else phase, cover
            )


def covered(clip: Clip, donor: Clip, random: np.random.Generator) -> Iterator[Shot]:
    """An occluder hides the whole target for 40 frames. It comes at once, or within 5 or 10."""
    slide = random.choice([0, 5, 10])
    clip = excerpt(clip, LEAD_IN + slide + ABSENCE + 15, random)
    occluder = Occluder.drawn(donor, clip.boxes[LEAD_IN], random)
    occluder.shape, occluder.overhang = "straight", random.uniform(0.1, 0.4)
    for index, (image, box) in enumerate(zip(*clip, strict=True), start=-LEAD_IN):
        if index < 0 or index >= slide + ABSENCE:
            yield Shot(image, box, "before" if index < 0 else "after")
        elif index < slide:
            image, cover = occluder.over(image, box, (index + 1) / (slide + 1))
            yield Shot(image, box, "arriving", cover)
        else:
            yield Shot(occluder.over(image, box, 1 + occluder.overhang)[0], None, "absent")


def cut_away(clip: Clip, donor: Clip, random: np.random.Generator) -> Iterator[Shot]:
    """Other footage takes the place of 40 frames, in which the target moves on."""
    clip, other = excerpt(clip, LEAD_IN + ABSENCE + 15, random), excerpt(donor, ABSENCE, random)
    for index, (image, box) in enumerate(zip(*clip, strict=True), start=-LEAD_IN):
        if 0 <= index < ABSENCE:
            yield Shot(cv2.resize(other.frames[index], image.shape[1::-1]), None, "absent")
        else:
            yield Shot(image, box, "before" if index < 0 else "after")


def long_away(
    clip: Clip, donors: Sequence[Clip], random: np.random.Generator, length: int = 1800
) -> Iterator[Shot]:
    """Other footage runs for a minute. The target returns elsewhere, at half to twice its size."""
    lead_in = 100
    clip = excerpt(clip, lead_in + 60, random)
    size = np.array(clip.frames[0].shape[1::-1])
    for image, box in zip(clip.frames[:lead_in], clip.boxes, strict=False):
        yield Shot(image, box, "before")
    for donor in donors:
        for image in excerpt(donor, length // len(donors), random).frames:
            yield Shot(cv2.resize(image, size.tolist()), None, "absent")
    first = clip.boxes[lead_in]
    zoom = min(random.choice([0.5, 0.7, 1.4, 2.0]), *(0.9 * size / first[2:]))
    shift = random.uniform(0.15, 0.85, 2) * (size - zoom * first[2:]) - zoom * first[:2]
    moving = np.column_stack([zoom * np.eye(2), shift + (zoom - 1) / 2])
    for image, box in zip(clip.frames[lead_in:], clip.boxes[lead_in:], strict=True):
        image = cv2.warpAffine(image, moving, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
        yield Shot(image, zoom * box + [*shift, 0, 0], "after")
