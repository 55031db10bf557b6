"""Messages, progress bars and tables on the terminal."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def say(kind: str, message: str) -> None:
    """One line on standard error, clear of any progress bar."""
    clear_line = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(f"{clear_line}bitrack: {kind}: {_printable(message.strip())}", file=sys.stderr)


def warn(message: str) -> None:
    say("warning", message)


def progress(items: Iterable[Item], total: int, unit: str = "frame") -> Iterable[Item]:
    """`items`, with a progress bar if there is a terminal to show it."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total or None, unit=unit, leave=False)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column is aligned left, and the others right."""
    rows = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


def _printable(text: str) -> str:
    """A line break or a terminal's control code in a name is shown, not obeyed."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)
