"""Finds the ground-truth files that lie with some footage, by their names."""

import re
from pathlib import Path

from bitrack_ros.media.footage import IMAGE_SUBFOLDERS, is_recording
from bitrack_ros.media.frames import listing

_SUFFIXES = (".txt", ".csv", ".tsv")
_WORD = r"(ground[ _-]?truth|truth|gt|annotations?)"
_STEMS = (rf"{_WORD}(_rect)?(\.[0-9]+)?", rf"(.*[ ._-])?({_WORD}|labels)([ ._-].*)?")
"""The benchmarks' own names, and failing those, any name with such a word."""


def truth_files_of(path: Path) -> list[Path]:
    """Those in the folder, those named after the footage, or those of the sequence it is in."""
    try:
        if files := (path.is_dir() and truth_files_in(path)) or truth_files_named_after(path):
            return files
        in_parent = truth_files_in(path.parent)
        if in_parent and path.name.lower() not in IMAGE_SUBFOLDERS:
            recordings = [one for one in listing(path.parent) if is_recording(one)]
            return in_parent if recordings == [path] else []
        return in_parent
    except OSError:
        return []


def truth_files_in(folder: Path) -> list[Path]:
    """OTB has empty files for targets that it does not use, which are left out."""
    tables = [one for one in listing(folder) if one.suffix.lower() in _SUFFIXES and one.is_file()]
    for stem in _STEMS:
        if files := [one for one in tables if re.fullmatch(stem, one.stem.lower())]:
            return [file for file in files if file.stat().st_size] or files
    return []


def truth_files_named_after(footage: Path) -> list[Path]:
    """`run.csv` or `run_gt.txt`, beside `run.mp4`."""
    tails = (tail + suffix for tail in ("", "_gt", "_groundtruth") for suffix in _SUFFIXES)
    files = (footage.parent / (footage.stem + tail) for tail in tails)
    return [file for file in files if file != footage and file.is_file()]
