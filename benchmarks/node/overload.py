"""How old results get when 640x480 frames come ten times faster than the node can work."""

import time

import numpy as np
from vision_msgs.msg import Detection2DArray

from benchmarks.node.bench import bench, mosaic, parse, there_and_back
from benchmarks.node.messages import header_of, index_of
from bitrack_ros.nodes.messages import image_message

OVERLOAD = 10
CLIP_FRAMES = 50


def main() -> None:
    arguments = parse(__doc__, frames=3000)
    images, boxes = mosaic(arguments.sequences, (640, 480), CLIP_FRAMES)
    messages = [image_message(image, header_of(0)) for image in images]
    with bench() as rig:
        heard = rig.listen(Detection2DArray, "bitrack/detections")
        rig.open()
        rig.mark(boxes, 0)
        alone = np.mean([rig.round_trip(one, n, heard) for n, one in enumerate(messages)][1:])
        heard.clear()
        sent, ages, began = {}, [], time.perf_counter()
        for step in range(arguments.frames):
            index = CLIP_FRAMES + step
            message = messages[there_and_back(CLIP_FRAMES + step // OVERLOAD, CLIP_FRAMES)]
            message.header, sent[index] = header_of(index), time.perf_counter()
            rig.camera.publish(message)
            rig.spin(0)
            rig.wait_until(began + (step + 1) * alone / OVERLOAD)
            ages += [sent[index] - sent[index_of(array.header)] for array in heard]
            heard.clear()
        seconds, counts = time.perf_counter() - began, rig.counts()
    loaded, rate = seconds / len(ages), arguments.frames / seconds
    print(f"processing takes {1e3 * alone:.1f} ms alone, and {1e3 * loaded:.1f} ms in the flood")
    print(f"fed at {rate:.0f} Hz, which is {rate * alone:.1f} times as fast")
    print(f"{len(ages)} results, and {counts['dropped_frames']} drops of {arguments.frames}")
    for name, age in zip(
        ("median", "99%", "worst"), np.percentile(ages, [50, 99, 100]), strict=True
    ):
        times = f"{age / alone:.2f} processing times alone, {age / loaded:.2f} in the flood"
        print(f"age behind the newest frame, {name}: {1e3 * age:.1f} ms = {times}")


if __name__ == "__main__":
    main()
