"""The `bitrack` command. Only the subcommand that runs is imported, so `--help` is quick."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from bitrack_ros.cli.arguments import parse_arguments
from bitrack_ros.cli.console import say
from bitrack_ros.cli.signals import on_stop_signals
from bitrack_ros.core.errors import BitrackError

_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
"""The tracker's matrices are small, and its time is measured on one thread."""
_QUIET_OPENCV = {"OPENCV_FFMPEG_LOGLEVEL": "-8", "OPENCV_LOG_LEVEL": "SILENT"}
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    os.environ.update(_QUIET_OPENCV | dict(os.environ) | _ONE_THREAD)
    try:
        with on_stop_signals(signal.default_int_handler):
            return int(_load(arguments.module).run(arguments))
    except BitrackError as error:
        say("error", str(error))
    except BrokenPipeError:
        sys.stdout = None
    except OSError as error:
        say("error", f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        say("interrupted", "the files written so far are whole")
        return _INTERRUPTED
    return 1


def _load(command: str) -> ModuleType:
    """Libraries' objects last to the end, so searching them for garbage only slows the start."""
    gc.disable()
    try:
        return import_module(f"bitrack_ros.cli.{command}")
    finally:
        gc.freeze()
        gc.enable()
