"""Splits a table of numbers into cells, however it was typed or saved."""

import csv
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

_FEWEST_CELLS = 4
_NOT_A_NUMBER = {"", "na", "n/a", "#n/a", "none", "null", "-"}
_COMMA_DECIMAL = re.compile(r"[-+]?[0-9]*,[0-9]+(e[-+]?[0-9]+)?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    """Counted from 1."""
    cells: list[str]


def rows_of(text: str) -> Iterator[Row]:
    """The rows that are not empty. Each line has its own separator, as OTB's files mix them."""
    for line, content in enumerate(text.split("\n"), start=1):
        cells = _cells(content.replace("\N{MINUS SIGN}", "-").replace("\xa0", " "))
        if any(cells):
            yield Row(line, cells)


def number(cell: str) -> float | None:
    """A cell's number, with a decimal point or comma; NaN for a gap; None for other text."""
    try:
        return float(cell.replace(",", ".").replace("_", "?"))
    except ValueError:
        return math.nan if cell.lower() in _NOT_A_NUMBER else None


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
