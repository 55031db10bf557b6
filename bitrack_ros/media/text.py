"""Reads the text files that users type or save."""

from pathlib import Path

from bitrack_ros.core.errors import InputError


def read_text(path: Path, most_megabytes: int) -> str:
    """A UTF-8 file's text, without a byte order mark, and with plain line ends and spaces."""
    try:
        if path.stat().st_size > most_megabytes * 2**20:
            raise InputError(f"{path}: larger than the limit of {most_megabytes} MB")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; if it is UTF-16, save it as UTF-8")
    return text.replace("\N{NO-BREAK SPACE}", " ")
