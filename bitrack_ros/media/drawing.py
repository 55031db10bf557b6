"""The overlay of the debug topic and the saved video, and the occlusion mask over a frame."""

from collections.abc import Iterable, Mapping, Sequence

import cv2
import numpy as np

from bitrack_ros.core.estimate import Estimate, Status

Colour = tuple[int, int, int]

STATUS_COLOURS: dict[Status, Colour] = {
    Status.TRACKING: (90, 220, 60),
    Status.OCCLUDED: (0, 190, 255),
    Status.LOST: (90, 90, 255),
}
TINT: Colour = (200, 0, 255)
_TINT_SHARE = 0.55
_TINTING = np.column_stack([(1 - _TINT_SHARE) * np.eye(3), _TINT_SHARE * np.array(TINT)])
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 4
_LONGEST_ID = 24


def as_bgr(image: np.ndarray) -> np.ndarray:
    """A BGR copy of a BGR or grey image."""
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()


def draw_overlay(image: np.ndarray, estimates: Mapping[str, Estimate]) -> np.ndarray:
    """A BGR copy of an 8-bit image, with each target's outline, label and hidden pixels.

    A lost target has only its label, so that no stale box looks fresh.
    """
    canvas = as_bgr(image)
    for window, hidden in _hidden_pixels(canvas.shape, estimates.values()):
        cv2.copyTo(cv2.transform(canvas[window], _TINTING), hidden, canvas[window])
    lost_row = 0
    for target_id, estimate in estimates.items():
        colour = STATUS_COLOURS[estimate.status]
        label = f"{str(target_id)[:_LONGEST_ID]} {estimate.status} {estimate.score:.2f}"
        if estimate.status is Status.LOST:
            lost_row = _draw_label(canvas, label, 0, lost_row, colour, above=False)
        else:
            draw_outline(canvas, estimate.corners, colour)
            left, top = estimate.corners.min(axis=0)
            _draw_label(canvas, label, int(left) - 1, int(top), colour, above=True)
    return canvas


def frame_mask(
    shape: Sequence[int], estimates: Mapping[str, Estimate] | Iterable[Estimate]
) -> np.ndarray:
    """A mono8 image of `shape`: 255 where a target that is not lost is hidden."""
    mask = np.zeros(shape[:2], np.uint8)
    each = estimates.values() if isinstance(estimates, Mapping) else estimates
    for window, hidden in _hidden_pixels(shape, each):
        mask[window] |= hidden
    return mask


def draw_outline(canvas: np.ndarray, corners: np.ndarray, colour: Colour) -> None:
    """Draws a closed polygon in place."""
    # OpenCV puts whole coordinates at pixels' centres, and bitrack at their corners.
    points = np.rint((corners - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    thickness = round(2 * _zoom(canvas))
    cv2.polylines(canvas, [points], True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _zoom(canvas: np.ndarray) -> float:
    return max(max(canvas.shape[:2]) / 800, 0.75)


def _draw_label(
    canvas: np.ndarray, text: str, left: int, row: int, colour: Colour, *, above: bool
) -> int:
    """Draws a label above or below `row`, moved into the image. Returns the row under it."""
    zoom = _zoom(canvas)
    thickness, margin = max(round(zoom), 1), round(4 * zoom)
    (width, height), descent = cv2.getTextSize(text, _FONT, 0.55 * zoom, thickness)
    width, full_height = width + 2 * margin, height + descent + margin
    left = max(min(left, canvas.shape[1] - width), 0)
    top = max(min(row - full_height * above, canvas.shape[0] - full_height), 0)
    cv2.rectangle(canvas, (left, top), (left + width, top + full_height), colour, cv2.FILLED)
    origin = left + margin, top + margin + height
    cv2.putText(canvas, text, origin, _FONT, 0.55 * zoom, (20, 20, 20), thickness, cv2.LINE_AA)
    return top + full_height + margin


def _hidden_pixels(
    shape: Sequence[int], estimates: Iterable[Estimate]
) -> Iterable[tuple[tuple[slice, slice], np.ndarray]]:
    """Each target's window in the frame, and its mask stretched over that window."""
    for estimate in estimates:
        mask, corners = estimate.occlusion_mask, estimate.corners
        left, top = np.maximum(np.floor(corners.min(axis=0)), 0).astype(int).tolist()
        right, bottom = np.minimum(np.ceil(corners.max(axis=0)), shape[1::-1]).astype(int).tolist()
        if estimate.status is Status.LOST or right <= left or bottom <= top or not mask.any():
            continue
        across = (corners[1] - corners[0]) / mask.shape[1]
        down = (corners[3] - corners[0]) / mask.shape[0]
        first_cell = corners[0] + (across + down) / 2 - (left + 0.5, top + 0.5)
        stretched = cv2.warpAffine(
            mask.astype(np.uint8) * 255,
            np.column_stack([across, down, first_cell]),
            (right - left, bottom - top),
            flags=cv2.INTER_NEAREST,
        )
        yield (slice(top, bottom), slice(left, right)), stretched
