"""What the launch_testing tests share."""

import os
import unittest
from pathlib import Path

import rclpy
from ament_index_python.packages import get_package_share_directory
from dds_studio import Studio
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest

NAMESPACE = f"/launched_{os.getpid()}"


def description_of(name, **arguments):
    """The installed launch file, in a namespace of this test's own."""
    path = Path(get_package_share_directory("bitrack_ros"), "launch", name)
    given = [(name, str(value)) for name, value in ({"namespace": NAMESPACE} | arguments).items()]
    included = IncludeLaunchDescription(str(path), launch_arguments=given)
    return LaunchDescription([included, ReadyToTest()])


class WithRig(unittest.TestCase):
    def setUp(self):
        rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
        self.addCleanup(rclpy.shutdown)
        self.rig = Studio(NAMESPACE)
        self.addCleanup(self.rig.__exit__)
