"""A run that is yet to be made, and the key under which it can be reused."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import scipy

import bitrack_ros
from bitrack_ros.core.errors import BitrackError
from bitrack_ros.evaluation.contenders import Contender
from bitrack_ros.evaluation.runs import Progress, Run, run_sequence
from bitrack_ros.media.sources import Source

_NODE_ONLY = ("live", "nodes")


@dataclass(frozen=True)
class Job:
    """It holds only names and settings, so that it can be sent to another process or machine."""

    source: Source
    contender: Contender
    every: int
    inputs: str
    """The `files_digest` of all that it reads."""
    code: str
    """The `code_digest` of the process that asks for it."""

    @property
    def key(self) -> str:
        """Changes with any setting, input file or line of code."""
        return _digest([repr(self)])

    def run(self, progress: Progress | None = None) -> Run:
        if self.code != code_digest():
            raise BitrackError("a worker has another version of bitrack, numpy, scipy or OpenCV")
        cv2.setNumThreads(1)
        return run_sequence(self.source, self.contender, self.every, progress)


def library_versions() -> dict[str, str]:
    return {module.__name__: module.__version__ for module in (bitrack_ros, np, scipy, cv2)}


@cache
def code_digest() -> str:
    root = Path(bitrack_ros.__file__).parent
    files = sorted(f for f in root.rglob("*.py") if f.relative_to(root).parts[0] not in _NODE_ONLY)
    return _digest([str(library_versions()), *(file.read_text("utf-8") for file in files)])


def files_digest(files: Iterable[Path]) -> str:
    """Bags are too large to hash. Unlike the time of modification, `ctime` cannot be set back."""
    states = ((file.resolve(), file.stat()) for file in files)
    return _digest(f"{file} {s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}" for file, s in states)


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:24]
