import unittest

import launch_testing.asserts
from dds_studio import on_robot
from launched import WithRig, description_of
from sensor_msgs.msg import Image


def generate_test_description():
    # No camera is there, so the driver, where it is installed, leaves the topic to the test.
    return description_of("usb_camera.launch.py", initial_roi="35,133,56,66", video_device="absent")


class TestUsbCamera(WithRig):
    def test_the_tracker_listens_where_the_driver_publishes(self):
        self.rig.join((Image, "camera/image_raw"))
        for index in range(5):
            found = self.rig.show(index)
        self.assertTrue(on_robot(found["0"], 4))


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info, process="tracker_node")
