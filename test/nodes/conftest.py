"""Fixtures that drive the real node, in a process of its own, over DDS."""

import pytest


@pytest.fixture(scope="session")
def ros():
    rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def rig(ros):
    from dds_studio import Studio

    with Studio() as studio:
        yield studio
        if studio.process:
            assert "Traceback" not in studio.log
            assert "[ERROR]" not in studio.log
