"""The tracker node on the topics of a running RGB-D camera. The defaults are a RealSense's."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription


def generate_launch_description() -> LaunchDescription:
    image = DeclareLaunchArgument(
        "image_topic",
        default_value="/camera/camera/color/image_raw",
        description="The colour images, with their camera_info beside them",
    )
    depth = DeclareLaunchArgument(
        "depth_topic",
        default_value="/camera/camera/aligned_depth_to_color/image_raw",
        description="Depth images that are aligned to the colour images",
    )
    tracker = IncludeLaunchDescription(str(Path(__file__).with_name("tracker.launch.py")))
    return LaunchDescription([image, depth, tracker])
