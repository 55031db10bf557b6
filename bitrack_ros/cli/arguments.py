"""The commands and their options."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from bitrack_ros import __version__
from bitrack_ros.cli import values
from bitrack_ros.cli.console import say
from bitrack_ros.core.config import METHODS
from bitrack_ros.evaluation.peer_names import PEERS, WEIGHTS_VARIABLE

NO_METHOD = "none"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say("error", f"{message} (see `{self.prog} --help`)")
        raise SystemExit(2)


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="bitrack", description="Track and evaluate on recordings, without ROS.")
    parser.add_argument("--version", action="version", version=f"bitrack {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module, add_options, summary in (
        ("track", "track", _track, "follow targets in a video, an image folder or a bag"),
        ("eval", "evaluate", _evaluate, "score trackers on annotated sequences or bags"),
        ("convert", "convert", _convert, "write an annotated sequence as a ROS 2 bag"),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(module=module)
        add_options(command)
        command.add_argument("--topic", help="a bag's image topic, where it has several")
    return parser.parse_args(_with_boxes_attached(words))


def _with_boxes_attached(words: Sequence[str]) -> list[str]:
    """argparse would take the box in `--roi -5,10,40,40` for an option."""
    joined: list[str] = []
    for word in words:
        if joined[-1:] == ["--roi"] and not word.startswith("--"):
            joined[-1] = f"--roi={word}"
        else:
            joined.append(word)
    return joined


def _track(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("input", type=Path, metavar="INPUT", help="a video, an image folder, a sequence or a bag")
    add(
        "--roi",
        type=values.roi,
        action="append",
        metavar="[ID=]X,Y,W,H",
        help="a target's box on the first frame; repeat it for several. Without it, draw them",
    )
    _output(command, "boxes.csv and settings.yaml")
    add("--video", action="store_true", help="also write debug.mp4, with hidden pixels tinted")
    add("--bag", action="store_true", help="also write detections/, a ROS 2 bag")
    add("--method", choices=METHODS, type=str.lower, help="the tracking method")
    _settings(command)
    add("--frames", type=values.frame_range, metavar="FIRST-LAST", help="only these frames")


def _evaluate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "paths", type=Path, nargs="+", metavar="PATH", help="a sequence or bag, or a folder of them"
    )
    _output(command, "results.json and report.html")
    add(
        "--method",
        choices=(*METHODS, NO_METHOD),
        type=str.lower,
        action="append",
        help="a method to score; repeat it for several. Without it, the configured one",
    )
    add("--peer", choices=PEERS, type=str.lower, action="append", help="an OpenCV tracker to score")
    add("--weights", type=Path, metavar="DIR", help=f"the peers' weights (or ${WEIGHTS_VARIABLE})")
    add("--recorded", metavar="TOPIC|BAG[:TOPIC]", help="score detections that were recorded")
    add("--recorded-id", metavar="ID", help="their target, where they have several")
    _settings(command)
    add("--seeds", type=values.count, default=1, metavar="N", help="run each method with N seeds")
    add("--every", type=values.count, default=1, metavar="N", help="give only every Nth frame")
    add(
        "--frames",
        type=values.frame_range,
        action="append",
        metavar="[SEQUENCE=]FIRST-LAST",
        help="only these frames, of one sequence or of all; may be repeated",
    )
    _truth(command)
    add("--by-sequence", action="store_true", help="also print each sequence's figures")
    where = command.add_mutually_exclusive_group().add_argument
    where("--jobs", type=values.count, default=1, metavar="N", help="run in N processes")
    where("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")


def _convert(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("sequence", type=Path, metavar="SEQUENCE", help="footage with its ground truth")
    add("out", type=Path, metavar="OUT", help="the new bag's folder")
    add("--storage", choices=("mcap", "sqlite3"), default="mcap", help="default: mcap")
    add("--images", choices=("raw", "png", "jpeg"), default="raw", help="default: raw")
    add("--frames", type=values.frame_range, metavar="FIRST-LAST", help="only these frames")
    _truth(command)


def _output(command: argparse.ArgumentParser, files: str) -> None:
    add = command.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help=f"the folder for {files}")
    add("--overwrite", action="store_true", help="replace earlier results in that folder")


def _settings(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--config", type=Path, metavar="YAML", help="a ROS parameter file, as the node takes")
    add("--set", type=values.assignment, action="append", metavar="NAME=VALUE", help="one setting")
    add("--seed", metavar="N", help="the random seed")


def _truth(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--truth", metavar="FILE|TOPIC|BAG[:TOPIC]", help="the ground truth, if it is not found")
    add("--id", metavar="ID", help="its target, where it has several")
