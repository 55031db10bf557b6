"""Finds annotated sequences under the paths that a user gives."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from bitrack_ros.media.annotations import ABSENCE_FILES
from bitrack_ros.media.bag_files import is_bag
from bitrack_ros.media.footage import find_footage, holds_frames, is_recording
from bitrack_ros.media.frames import listing
from bitrack_ros.media.truth_files import truth_files_in, truth_files_named_after, truth_files_of


@dataclass(frozen=True)
class BoxSource:
    """Where boxes are: a file, a bag, a topic of the footage's own bag, or a bag and its topic."""

    path: Path | None = None
    topic: str | None = None
    target_id: str | None = None


@dataclass(frozen=True)
class Source:
    """Where a sequence is, and which part of it counts."""

    path: Path
    name: str = ""
    topic: str | None = None
    truth: BoxSource = BoxSource()
    frames: range | None = None
    """Indices from 0."""

    def truth_files(self) -> list[Path]:
        """The file or bag that was named, or else the files that lie with the footage."""
        if self.truth.path or self.truth.topic:
            return [self.truth.path] if self.truth.path else []
        return truth_files_of(self.path)

    def input_files(self) -> list[Path]:
        """Every file that a result on this sequence can depend on."""
        truth = self.truth_files()
        labels = [file.with_name(name) for file in truth for name in ABSENCE_FILES]
        return [
            file for path in (find_footage(self.path), *truth, *labels) for file in files_of(path)
        ]


def files_of(path: Path) -> list[Path]:
    """The file itself, or those directly in the folder."""
    return [file for file in (listing(path) if path.is_dir() else [path]) if file.is_file()]


def find_sources(paths: Iterable[Path], truth: BoxSource | None = None) -> list[Source]:
    """The sequences at or under `paths`, with unique names.

    Footage without ground truth is among them, so that loading it reports the fault.
    """
    sources = []
    for root in dict.fromkeys(paths):
        for leaf in list(_leaves(root, frozenset())) or [root]:
            name = _name_of(leaf) if leaf == root else str(leaf.relative_to(root))
            sources += _for_each_target(Source(leaf, name, truth=truth or BoxSource()))
    sources = list({(one.path, one.truth): one for one in sources}.values())
    counts = Counter(source.name for source in sources)
    return [
        replace(one, name=f"{one.name} ({one.path})") if counts[one.name] > 1 else one
        for one in sources
    ]


def _leaves(path: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    if path.resolve() in ancestors:  # A link that leads back up.
        return
    inside = _inside_unless_recording(path)
    if inside is None:
        yield path
        return
    recordings = [one for one in inside if is_recording(one)]
    is_annotated, has_frames = bool(truth_files_in(path)), holds_frames(path)
    has_own_recording = recordings and not any(map(truth_files_named_after, recordings))
    if is_annotated and (has_frames or has_own_recording):
        yield path
        return
    children = [one for one in inside if one.is_dir() or one in recordings]
    leaves = [leaf for child in children for leaf in _leaves(child, ancestors | {path.resolve()})]
    is_one_sequence = has_frames and not any(map(truth_files_of, leaves))
    yield from [path] if is_one_sequence or (is_annotated and not leaves) else leaves


def _inside_unless_recording(path: Path) -> list[Path] | None:
    try:
        return listing(path) if path.is_dir() and not is_bag(path) else None
    except OSError:  # Loading it will say why.
        return None


def _name_of(path: Path) -> str:
    """A file or `img` folder that only stands for its parent's sequence takes the parent's name."""
    whole = path.absolute()
    files = truth_files_of(path)
    if files and files[0].parent == path.parent and not truth_files_named_after(path):
        return whole.parent.resolve().name
    return whole.name if whole.name not in ("", "..") else whole.resolve().name


def _for_each_target(source: Source) -> list[Source]:
    """OTB numbers the files of a sequence with two targets: groundtruth_rect.1.txt and so on."""
    files = source.truth_files()
    numbers = [Path(file.stem).suffix[1:] for file in files]
    if len(files) < 2 or not all(numbers):
        return [source]
    return [
        replace(source, name=f"{source.name}-{number}", truth=replace(source.truth, path=file))
        for file, number in zip(files, numbers, strict=True)
    ]
