"""Splits a table of numbers into cells, however it was typed or saved."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bitrack_ros.core.errors import InputError

_FEWEST_CELLS = 4
_NOT_A_NUMBER = {"", "na", "n/a", "#n/a", "none", "null", "-"}
_GROUPED = re.compile(r"-?[1-9][0-9]?[.,][0-9]{3}")
_COMMA_DECIMAL = re.compile(r"[-+]?[0-9]*,[0-9]+(e[-+]?[0-9]+)?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    """Counted from 1."""
    cells: list[str]


def rows_of(text: str) -> Iterator[Row]:
    """The rows that are not empty. Each line has its own separator, as OTB's files mix them."""
    for line, content in enumerate(text.split("\n"), start=1):
        cells = _cells(content.replace("\N{MINUS SIGN}", "-"))
        if any(cells):
            yield Row(line, cells)


def number(cell: str) -> float | None:
    """A cell's number, with a decimal point or comma; NaN for a gap; None for other text."""
    try:
        return float(cell.replace(",", ".").replace("_", "?"))
    except ValueError:
        return math.nan if cell.lower() in _NOT_A_NUMBER else None


def check_decimal_marks(rows: list[Row], positions: Sequence[int]) -> None:
    """Refuses these columns if a comma or a point in them may separate thousands."""
    cells = [(row.line, row.cells[at]) for row in rows for at in positions if at < len(row.cells)]
    with_comma = [(line, cell) for line, cell in cells if "," in cell]
    is_mixed = any("." in cell for _, cell in cells)
    if with_comma and (is_mixed or all(_GROUPED.fullmatch(cell) for _, cell in with_comma)):
        suspects = [(line, cell) for line, cell in cells if _GROUPED.fullmatch(cell)]
        for line, cell in suspects[:1]:
            raise InputError(f"line {line}: {cell!r} is ambiguous: write thousands without a mark")


def _cells(line: str) -> list[str]:
    line = line.strip(" []()\ufeff")
    for separator in ";\t|":
        if line.count(separator) >= _FEWEST_CELLS - 1:
            cells = _split(line, separator)
            # Unless the commas separate, and this only pads: "1,\t2,\t3,\t4" or "1,2,3,4;;;".
            if not any(cell.endswith(",") for cell in cells) and (
                any(cells[1:]) or "," not in line
            ):
                return cells
    words = line.split()
    if len(words) >= _FEWEST_CELLS and all(
        "," not in word or _COMMA_DECIMAL.fullmatch(word) for word in words
    ):
        return [word.strip("\"'") for word in words]
    return _split(line.rstrip(";\t"), ",")


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        cells = [line]
    return [cell.strip().strip("'") for cell in cells]
