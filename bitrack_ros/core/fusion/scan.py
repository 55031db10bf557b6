"""Searching a whole frame for a lost target, one tile of fixed cost at a time."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from bitrack_ros.core.fusion.features import CELL, colour_picture
from bitrack_ros.core.fusion.memory import VIEW_CELLS, Memory, cell_features
from bitrack_ros.core.fusion.peaks import strongest
from bitrack_ros.core.geometry import Pose

ZOOMS = (1.0, 1.4, 0.71, 2.0, 0.52)
_TILE_CELLS = 68
_SHORTLIST = 5
_SMALLEST_SIDE = 10.0


def tile_count(target: Pose, frame_shape: Sequence[int]) -> int:
    return sum(across * down for _, across, down in _layouts(target, frame_shape))


def nth_tile(index: int, target: Pose, frame_shape: Sequence[int]) -> Pose:
    """The target, at one of the sizes searched, in the middle of that tile of the frame."""
    index %= tile_count(target, frame_shape)
    for sized, across, down in _layouts(target, frame_shape):  # noqa: B007
        if index < across * down:
            break
        index -= across * down
    row, column = divmod(index, across)
    x, y = frame_shape[1] * (column + 0.5) / across, frame_shape[0] * (row + 0.5) / down
    return sized._replace(x=x, y=y)


def scan(frame: np.ndarray, middle: Pose, memory: Memory, tile_cells: int = _TILE_CELLS) -> Pose:
    """The place in the tile around `middle`, and of its size, that is most like the target."""
    columns, x = _span(middle.x, middle.width, frame.shape[1], tile_cells)
    rows, y = _span(middle.y, middle.height, frame.shape[0], tile_cells)
    middle = Pose(x, y, middle.width, middle.height)
    tile = middle.grown(columns / VIEW_CELLS, rows / VIEW_CELLS)
    cells = cell_features(colour_picture(frame, tile, (CELL * columns, CELL * rows)))

    places = strongest(_slide(memory.template, cells), _SHORTLIST, apart=VIEW_CELLS // 2)
    views = np.array([cells[:, y : y + VIEW_CELLS, x : x + VIEW_CELLS] for x, y in places])
    views = views.reshape(len(places), len(cells), -1)
    merit = 2 * memory.resemblance(views) + [min(memory.margin(view), 1) for view in views]
    left, top = places[merit.argmax()]
    across, down = (left - columns / 2) / VIEW_CELLS + 0.5, (top - rows / 2) / VIEW_CELLS + 0.5
    return middle.moved(across, down)


def _layouts(target: Pose, frame_shape: Sequence[int]) -> list[tuple[Pose, int, int]]:
    """For each size searched, how many tiles cover the frame across and down."""
    rows, columns = frame_shape[:2]
    reach = _TILE_CELLS / VIEW_CELLS - 1  # Neighbours overlap by one target.
    sizes = [
        target.grown(zoom, zoom)
        for zoom in ZOOMS
        if zoom >= 1 or zoom * target.side >= _SMALLEST_SIDE
    ]
    return [
        (size, math.ceil(columns / size.width / reach), math.ceil(rows / size.height / reach))
        for size in sizes
    ]


def _span(middle: float, target_side: float, frame_side: int, most: int) -> tuple[int, float]:
    """Along one axis, a tile's cells and its middle, with at most half a target off the frame."""
    cell = target_side / VIEW_CELLS
    cells = min(most, math.ceil(frame_side / cell) + VIEW_CELLS)
    margin = min((cells - VIEW_CELLS) * cell, frame_side) / 2
    return cells, min(max(middle, margin), frame_side - margin)


def _slide(template: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The template's product with the view at every place: one matrix product, then shifts."""
    channels, rows, columns = cells.shape
    parts = (template.T @ cells.reshape(channels, -1)).reshape(
        VIEW_CELLS, VIEW_CELLS, rows, columns
    )
    by_row = reduce(
        np.add, (parts[:, x, :, x : columns - VIEW_CELLS + 1 + x] for x in range(VIEW_CELLS))
    )
    return np.sum([by_row[y, y : rows - VIEW_CELLS + 1 + y] for y in range(VIEW_CELLS)], axis=0)
