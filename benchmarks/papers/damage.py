"""Footage made worse, for the experiments on the error image. The first frame stays clean."""

from dataclasses import replace

import cv2
import numpy as np

from benchmarks.papers.clips import Clip

IMPULSE_SHARE = 0.2
BLUR_PIXELS = 3.0


def with_impulse_noise(clip: Clip) -> Clip:
    random = np.random.default_rng(0)
    frames = clip.frames[:1]
    for frame in clip.frames[1:]:
        lots = random.integers(0, 256, frame.shape, np.uint8)
        is_hit = lots < 256 * IMPULSE_SHARE
        frames.append(np.where(is_hit, (lots & 1) * np.uint8(255), frame))
    return replace(clip, frames=frames)


def with_blur(clip: Clip) -> Clip:
    blurred = [cv2.GaussianBlur(frame, (0, 0), BLUR_PIXELS) for frame in clip.frames[1:]]
    return replace(clip, frames=clip.frames[:1] + blurred)
