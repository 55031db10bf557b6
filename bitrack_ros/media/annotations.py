"""Reads ground-truth files: OTB, VOT, LaSOT, GOT-10k and TLP layouts, and CSV with a header."""

import math
import re
from pathlib import Path

from bitrack_ros.core.errors import InputError
from bitrack_ros.core.geometry import Box
from bitrack_ros.media.columns import Columns, find_table
from bitrack_ros.media.frames import Warn, log_warning
from bitrack_ros.media.tables import Row, check_decimal_marks, number
from bitrack_ros.media.text import read_text
from bitrack_ros.media.truth import GroundTruth, chosen_id, true_box

MOST_MEGABYTES = 32
"""About a million frames."""

ABSENCE_FILES = {
    "full_occlusion.txt": 1,
    "out_of_view.txt": 1,
    "absence.label": 1,
    "cover.label": 0,
}
"""LaSOT's and GOT-10k's labels, one for each frame, and the value that marks an absent target."""

_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": None}


def read_annotations(
    path: Path, target_id: str | None = None, warn: Warn = log_warning
) -> GroundTruth:
    """One target's boxes, with the absence labels that lie beside the file."""
    text = read_text(path, MOST_MEGABYTES)
    try:
        columns, rows = find_table(text)
        if "id" in columns.positions:
            ids = [_cell(row, columns.positions["id"]) for row in rows]
            wanted = chosen_id(set(ids), target_id, "--id")
            rows = [row for row, one in zip(rows, ids, strict=True) if one == wanted]
        check_decimal_marks(rows, columns.geometry)
        boxes = _boxes(columns, rows)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if "frame" in columns.positions:
        if 0 in boxes:
            warn(f"{path}: it has a frame 0, so its frames are taken as counted from 0, not 1")
        first = 0 if 0 in boxes else 1
        return GroundTruth(str(path), {frame - first: boxes[frame] for frame in sorted(boxes)})
    for name, absent_label in ABSENCE_FILES.items():
        if (file := path.with_name(name)).exists():
            labels = _labels(file, len(boxes))
            boxes |= {index: None for index, label in enumerate(labels) if label == absent_label}
    return GroundTruth(str(path), boxes, len(boxes))


def _boxes(columns: Columns, rows: list[Row]) -> dict[int, Box | None]:
    """By the number in the frame column or, without one, by position."""
    boxes: dict[int, Box | None] = {}
    for row in rows:
        try:
            frame = _frame(row, columns) if "frame" in columns.positions else len(boxes)
            box = _box(row, columns)
            if boxes.setdefault(frame, box) != box:
                raise InputError(f"frame {frame} has a second, different box")
        except InputError as error:
            raise InputError(f"line {row.line}: {error}") from None
    return boxes


def _frame(row: Row, columns: Columns) -> int:
    cell = _cell(row, columns.positions["frame"])
    frame = number(cell)
    if frame is None or not frame.is_integer() or not 0 <= frame < 2**31:
        raise InputError(f"{cell[:40]!r} is not a frame number")
    if re.fullmatch(r"[1-9][0-9]{0,2}[.,]000", cell):
        raise InputError(f"the frame number {cell!r} is ambiguous: write it without a separator")
    return int(frame)


def _box(row: Row, columns: Columns) -> Box | None:
    if any(row.cells[columns.count :]):
        raise InputError(f"it has more than the header's {columns.count} columns")
    if _is_marked_absent(row, columns):
        return None
    cells = [row.cells[at] for at in columns.geometry if at < len(row.cells)]
    numbers = [value for value in map(number, cells) if value is not None]
    if len(numbers) < len(cells):
        text = next(cell for cell in cells if number(cell) is None)
        raise InputError(f"{text[:40]!r} is not a number")
    if len(numbers) == len(columns.geometry):
        return true_box(columns.shape(numbers))
    if len(numbers) == 4 and not columns.positions:  # VOT mixes rectangles with its polygons.
        return true_box(numbers)
    if all(map(math.isnan, numbers)):
        return None
    raise InputError(f"a box takes {len(columns.geometry)} numbers, not {len(numbers)}")


def _is_marked_absent(row: Row, columns: Columns) -> bool:
    at = columns.positions
    for name, absent_flag in (("absent", True), ("present", False)):
        if name in at:
            flag = _cell(row, at[name]).lower()
            if flag not in _FLAGS:
                raise InputError(f"column {at[name] + 1} says whether it is {name}: 0 or 1")
            if _FLAGS[flag] is absent_flag:
                return True
    return "status" in at and _cell(row, at["status"]).lower() in ("lost", "absent")


def _cell(row: Row, position: int) -> str:
    return row.cells[position] if position < len(row.cells) else ""


def _labels(path: Path, count: int) -> list[float]:
    words = re.findall(r"[^\s,;\"]+", read_text(path, MOST_MEGABYTES))
    labels = [label for label in map(number, words) if label is not None]
    if len(labels) != count:
        raise InputError(f"{path}: it has {len(labels)} labels for {count} boxes")
    return labels
