"""One core, a 1280x720 camera at 30 Hz, and one target from each sequence."""

import time

from vision_msgs.msg import Detection2DArray

from benchmarks.node.bench import Clip, bench, mosaic, parse, there_and_back
from benchmarks.node.messages import header_of
from bitrack_ros.core.targets import Targets
from bitrack_ros.nodes.messages import image_message

RATE = 30
CLIP_FRAMES = 200


def bare_seconds(clip: Clip) -> float:
    """CPU time a frame of the same trackers, without a node."""
    targets = Targets()
    for number, box in enumerate(clip.boxes):
        targets.add(str(number), clip.images[0], box)
    began = time.process_time()
    for image in clip.images[1:]:
        targets.update(image)
    return (time.process_time() - began) / (len(clip.images) - 1)


def main() -> None:
    arguments = parse(__doc__, frames=600)
    images, boxes = mosaic(arguments.sequences, (1280, 720), min(CLIP_FRAMES, arguments.frames))
    messages = [image_message(image, header_of(0)) for image in images]
    with bench() as rig:
        heard = rig.listen(Detection2DArray, "bitrack/detections")
        rig.open()
        rig.mark(boxes, 0)
        rig.round_trip(messages[0], 0, heard)
        heard.clear()
        began, cpu = time.perf_counter(), rig.cpu_seconds()
        for index in range(1, arguments.frames + 1):
            message = messages[there_and_back(index, len(messages))]
            message.header = header_of(index)
            rig.camera.publish(message)
            rig.wait_until(began + index / RATE)
        seconds, cpu = time.perf_counter() - began, rig.cpu_seconds() - cpu
        rig.counts()
    seen = sum(len(array.detections) for array in heard) / len(heard)
    print(f"{len(boxes)} targets, of which {seen:.1f} are seen on the average frame")
    print(f"answered {len(heard)} of {arguments.frames} frames: {len(heard) / seconds:.1f} Hz")
    print(f"node's CPU: {1e3 * cpu / len(heard):.1f} ms a frame, {cpu / seconds:.0%} of a core")
    print(f"the trackers alone: {1e3 * bare_seconds(Clip(images, boxes)):.1f} ms a frame")


if __name__ == "__main__":
    main()
