"""What the columns of a ground-truth table mean, from its header or from its shape."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bitrack_ros.core.errors import InputError
from bitrack_ros.media.tables import Row, number, rows_of

_ALIASES = {
    "x": "x left xmin minx x1 xtl tlx topleftx bbleft",
    "y": "y top ymin miny y1 ytl tly toplefty bbtop",
    "w": "w width sizex bbwidth",
    "h": "h height sizey bbheight",
    "right": "right xmax maxx x2 xbr brx",
    "bottom": "bottom ymax maxy y2 ybr bry",
    "cx": "cx xc centerx centrex xcenter xcentre",
    "cy": "cy yc centery centrey ycenter ycentre",
    "frame": "frame frames frameno framenr framenum framenumber frameid frameindex frameidx",
    "id": "id trackid targetid objectid",
    "absent": "absent absence lost islost outside outofview",
    "present": "present visible",
    "status": "status",
    **{name: name for name in ("x3", "y3", "x4", "y4")},
}
_MEANING = {alias: meaning for meaning, aliases in _ALIASES.items() for alias in aliases.split()}
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|#{1,8}$)|%|//|```")
"""A spreadsheet's errors, such as #REF!, are no comments."""
_DECORATION = re.compile(r"[(\[].*|b?box|[_ ](px|pixels)$|[^a-z0-9]")

Shape = Callable[[Sequence[float]], Sequence[float]]
"""Turns a row's numbers into x, y, width and height."""


def _bounds(points: Sequence[float]) -> Sequence[float]:
    across, down, gap = points[0::2], points[1::2], 0 * sum(points)  # NaN in any makes all NaN.
    left, top = min(across) + gap, min(down) + gap
    return left, top, max(across) - left, max(down) - top


_SHAPES: dict[str, Shape] = {
    "x y w h": tuple,
    "x y right bottom x3 y3 x4 y4": _bounds,
    "x y right bottom": lambda n: (n[0], n[1], n[2] - n[0], n[3] - n[1]),
    "cx cy w h": lambda n: (n[0] - n[2] / 2, n[1] - n[3] / 2, n[2], n[3]),
}


@dataclass(frozen=True)
class Columns:
    positions: dict[str, int]
    """By meaning."""
    geometry: Sequence[int]
    shape: Shape
    count: int


def find_table(text: str) -> tuple[Columns, list[Row]]:
    """The columns and the rows of data. Titles above them, and comments, are passed over."""
    columns, header = None, None
    rows: list[Row] = []
    for row in rows_of(text):
        is_comment = _COMMENT.match(row.cells[0])
        if rows:
            if not is_comment and not (header and row.cells == header.cells):
                rows.append(row)
        elif not is_comment and _is_data(row, columns):
            rows.append(row)
        elif named := _columns_named(row):
            columns, header = named, row
        elif columns is None and any(_meanings(row)):
            header = row
    if not rows:
        raise InputError("it has no line with a box: x,y,w,h")
    if columns is None and header and len(header.cells) == len(rows[0].cells):
        raise InputError(f"line {header.line}: the header does not name all of x, y, w and h")
    return columns or _columns_by_shape(rows), rows


def _is_data(row: Row, columns: Columns | None) -> bool:
    """A title may hold a number, but not mostly numbers. A row of units holds no frame number."""
    if columns and "frame" in columns.positions:
        return any(map(str.isdigit, "".join(row.cells)))
    filled = [cell for cell in row.cells if cell]
    numbers = sum(number(cell) is not None for cell in filled)
    return len(row.cells) > 2 and (numbers >= 4 or numbers > len(filled) / 2)


def _columns_named(header: Row) -> Columns | None:
    """The columns that a header names, or None if the row is not such a header."""
    meanings = _meanings(header)
    for needed, shape in _SHAPES.items():
        if set(needed.split()) <= set(meanings):
            if twice := [one for one in meanings if one and meanings.count(one) > 1]:
                raise InputError(f"line {header.line}: two columns stand for {twice[0]}")
            positions = {meaning: at for at, meaning in enumerate(meanings) if meaning}
            geometry = [positions[name] for name in needed.split()]
            return Columns(positions, geometry, shape, len(meanings))
    return None


def _columns_by_shape(rows: list[Row]) -> Columns:
    """Without a header: OTB's boxes, VOT's polygons, a frame and its box, or TLP's six columns."""
    used = {at for row in rows for at, cell in enumerate(row.cells) if cell}
    start, end = min(used), max(used) + 1
    count = end - start
    if count == 4:
        return Columns({}, range(start, end), tuple, end)
    frames = [number(row.cells[start]) if row.cells[start:] else None for row in rows]
    if count in (5, 6) and _count_up(frames):
        positions = {"frame": start} | ({"absent": end - 1} if count == 6 else {})
        return Columns(positions, range(start + 1, start + 5), tuple, end)
    if count == 8:
        return Columns({}, range(start, end), _bounds, end)
    row = next(row for row in rows if any(row.cells[end - 1 :]))
    raise InputError(
        f"line {row.line}: cannot tell what its {count} columns are: give x,y,w,h or a polygon's "
        "8 numbers, with no decimal commas, or name them in a header such as frame,x,y,w,h"
    )


def _meanings(header: Row) -> list[str]:
    """Empty for a column that is not used."""
    cells = header.cells[1:] if header.cells[0] in ("#", "%") else header.cells
    return [_MEANING.get(_DECORATION.sub("", cell.lower()), "") for cell in cells]


def _count_up(frames: list[float | None]) -> bool:
    whole = [frame for frame in frames if frame is not None and frame.is_integer()]
    return len(whole) == len(frames) and all(one < later for one, later in pairwise(whole))
