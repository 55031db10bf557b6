"""From publishing an image to receiving its detection, beside NanoTrack's bare `update`."""

import time
from pathlib import Path

import numpy as np
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from benchmarks.node.bench import Clip, bench, mosaic, parse
from benchmarks.node.messages import header_of
from bitrack_ros.evaluation.peers import Peer
from bitrack_ros.nodes.messages import image_message

FRAME_SECONDS = 1 / 30


def measure(clips: list[Clip], weights: Path, target: bool, debug: bool) -> np.ndarray:
    """(frames, 2): the node's and NanoTrack's seconds, taken in turns so that both see one load."""
    times, nano, index = [], Peer("nano", weights), 0
    with bench() as rig:
        heard = rig.listen(Detection2DArray, "bitrack/detections")
        pictures = rig.listen(Image, "bitrack/debug_image") if debug else []
        rig.open()
        for images, boxes in clips:
            rig.mark(boxes if target else [], index)
            nano.init(images[0], boxes[0])
            for number, image in enumerate(images):
                due = time.perf_counter() + FRAME_SECONDS
                pictures.clear()
                node = rig.round_trip(image_message(image, header_of(index)), index, heard)
                rig.until(lambda: pictures or not debug)
                index += 1
                if number:
                    began = time.perf_counter()
                    nano.update(image)
                    times.append((node, time.perf_counter() - began))
                rig.wait_until(due)
    return np.array(times)


def main() -> None:
    arguments = parse(__doc__, frames=150)
    print("| Image | Case | Mean ms | Median | 99th percentile | NanoTrack, mean ms | Ratio |")
    for size in (640, 480), (1920, 1080):
        clips = [mosaic([path], size, arguments.frames) for path in arguments.sequences]
        for case in "no target", "one target", "one target and the debug image":
            times = 1e3 * measure(clips, arguments.weights, "one" in case, "debug" in case)
            (node, nano), (median, worst) = times.mean(axis=0), np.percentile(times[:, 0], [50, 99])
            figures = f"{node:.1f} | {median:.1f} | {worst:.1f} | {nano:.1f} | {node / nano:.2f}"
            print(f"| {size[0]}x{size[1]} | {case} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
