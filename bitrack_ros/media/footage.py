"""Opens a video, an image folder, a sequence's folder or a bag as footage."""

from pathlib import Path

from bitrack_ros.core.errors import InputError
from bitrack_ros.media.bag_files import is_bag, is_storage_file
from bitrack_ros.media.bag_footage import BagFootage
from bitrack_ros.media.bags import Bag
from bitrack_ros.media.folders import FolderFootage, images_in
from bitrack_ros.media.frames import Footage, Frame, Warn, listing, log_warning
from bitrack_ros.media.videos import VIDEO_SUFFIXES, VideoFootage

__all__ = ["Footage", "Frame", "find_footage", "is_recording", "open_footage"]

IMAGE_SUBFOLDERS = ("img", "imgs", "images", "color", "frames", "rgb")


def open_footage(path: Path | str, topic: str | None = None, warn: Warn = log_warning) -> Footage:
    """`topic` picks among a bag's image topics. `warn` hears of frames that are skipped."""
    source = find_footage(Path(path))
    if is_bag(source):
        return BagFootage(Bag(source, warn), topic)
    if topic:
        raise InputError(f"{source}: not a bag, so it has no topic {topic}")
    return FolderFootage(source, warn) if source.is_dir() else VideoFootage(source, warn)


def is_recording(path: Path) -> bool:
    """Whether `path` is, by its name, a video or a bag."""
    return path.suffix.lower() in VIDEO_SUFFIXES or is_storage_file(path) or is_bag(path)


def find_footage(path: Path) -> Path:
    """The video, bag or image folder that `path` is, or that it holds."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.name == "metadata.yaml":
        return path.parent
    if not path.is_dir() or is_bag(path):
        return path
    inside = listing(path)
    for folder in inside:
        if folder.name.lower() in IMAGE_SUBFOLDERS and folder.is_dir() and images_in(folder):
            return folder
    recordings = [one for one in inside if is_recording(one)]
    images = images_in(path)
    numbered = [image for image in images if image.stem[-1].isdigit()]
    if len(numbered) > 1 or (images and not recordings):
        return path
    if len(recordings) > 1:
        choices = " ".join(str(one) for one in recordings[:8])
        raise InputError(f"{path}: holds several recordings; give one of: {choices}")
    if not recordings:
        raise InputError(f"{path}: holds no images, video or bag")
    return recordings[0]
