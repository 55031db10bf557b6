"""`bitrack convert`."""

from argparse import Namespace

from bitrack_ros.cli.console import progress, warn
from bitrack_ros.cli.options import box_source
from bitrack_ros.media.conversion import write_sequence_bag
from bitrack_ros.media.sequences import load_sequence
from bitrack_ros.media.sources import Source


def run(arguments: Namespace) -> int:
    source = Source(
        arguments.sequence,
        topic=arguments.topic,
        truth=box_source(arguments.truth, arguments.id),
        frames=arguments.frames.indices if arguments.frames else None,
    )
    sequence = load_sequence(source, warn)
    frames = progress(sequence, sequence.footage.frame_count)
    count = write_sequence_bag(
        frames, sequence.truth, arguments.out, arguments.storage, arguments.images
    )
    print(f"Wrote {count} frames and their ground truth to {arguments.out}")
    return 0
