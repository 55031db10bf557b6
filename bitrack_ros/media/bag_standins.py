"""Temporary stand-ins for the storage files that `rosbags` cannot open as they are."""

import os
import shutil
import sqlite3
import struct
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bitrack_ros.media.frames import Warn

STORAGE_SUFFIXES = (".mcap", ".db3", ".bag")

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_RECORD = struct.Struct("<BQ")
"""Each record's opcode and length."""
_MCAP_DATA_END = 0x0F
_MCAP_FOOTER_WITHOUT_INDEX = _MCAP_RECORD.pack(0x02, 20) + bytes(20) + _MCAP_MAGIC


class StandIns:
    """The user's files are never changed. The stand-ins last as long as this object."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._folders: list[TemporaryDirectory[str]] = []

    def readable(self, file: Path) -> Path:
        """`file`, or a stand-in that is unpacked, closed properly or plainly named."""
        journal = file.with_name(f"{file.name}-wal")
        if file.suffix.lower() == ".zstd":
            with zstd().open(file) as packed, (stand_in := self._new(file)).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        elif file.suffix == ".mcap" and (length := _whole_length_if_cut(file)):
            os.truncate(stand_in := shutil.copyfile(file, self._new(file)), length)
            with stand_in.open("ab") as ending:
                ending.write(_MCAP_FOOTER_WITHOUT_INDEX)
            self._warn(f"{file}: the bag is cut short; reading it as far as it is whole")
        elif journal.exists() and journal.stat().st_size:
            shutil.copyfile(file, stand_in := self._new(file))
            shutil.copyfile(journal, f"{stand_in}-wal")
            with closing(sqlite3.connect(stand_in)) as database:
                database.execute("PRAGMA journal_mode = DELETE")
            self._warn(f"{file}: the recording was not closed; reading it as far as it is whole")
        elif file.suffix not in STORAGE_SUFFIXES or set("?#%") & set(str(file)):
            # rosbags goes by the suffix, and puts a database's path into a URI unescaped.
            (stand_in := self._new(file)).symlink_to(file.absolute())
        else:
            return file
        return stand_in

    def _new(self, file: Path) -> Path:
        self._folders.append(TemporaryDirectory(prefix="bitrack-"))
        return Path(self._folders[-1].name, f"stand-in{storage_suffix(file)}")


def storage_suffix(file: Path) -> str:
    """One of `STORAGE_SUFFIXES`, also for `run.db3.zstd` or `RUN.BAG`."""
    return max(STORAGE_SUFFIXES, key=file.name.lower().rfind)


def zstd() -> Any:
    """The library that `rosbags` itself depends on."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _whole_length_if_cut(file: Path) -> int:
    """Where the last whole record of data ends, or 0 if the file is whole or has no such record."""
    size, ends = file.stat().st_size, [len(_MCAP_MAGIC)]
    with file.open("rb") as stream:
        if stream.read(len(_MCAP_MAGIC)) != _MCAP_MAGIC:
            return 0
        stream.seek(-len(_MCAP_MAGIC), os.SEEK_END)
        if stream.read() == _MCAP_MAGIC:
            return 0
        while stream.seek(ends[-1]) + _MCAP_RECORD.size <= size:
            opcode, length = _MCAP_RECORD.unpack(stream.read(_MCAP_RECORD.size))
            if opcode in (0, _MCAP_DATA_END) or stream.tell() + length > size:
                break
            ends.append(stream.tell() + length)
    return ends[-1] if len(ends) > 2 else 0  # The first record is only the file's header.
