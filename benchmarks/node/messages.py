"""The messages of a camera and a detector."""

from collections.abc import Iterable

from rclpy.time import Time
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from bitrack_ros.core.geometry import Box
from bitrack_ros.nodes.messages import box_message

FIRST_STAMP_NS = 1_700_000_000 * 10**9
PERIOD_NS = 33_333_333


def header_of(index: int) -> Header:
    stamp = Time(nanoseconds=FIRST_STAMP_NS + index * PERIOD_NS).to_msg()
    return Header(stamp=stamp, frame_id="optical")


def index_of(header: Header) -> int:
    return (Time.from_msg(header.stamp).nanoseconds - FIRST_STAMP_NS) // PERIOD_NS


def detected(box: Box, target_id: str = "", label: str = "", score: float = 0.9) -> Detection2D:
    detection, result = box_message(target_id, box), ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = label, score
    detection.results = [result] if label else []
    return detection


def array_of(detections: Iterable[Detection2D], index: int | None = None) -> Detection2DArray:
    """Without an `index`, the boxes are on the newest frame."""
    header = Header() if index is None else header_of(index)
    return Detection2DArray(header=header, detections=list(detections))
