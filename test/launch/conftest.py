"""Runs each file here with launch_testing's `launch_test`, or skips it where there is none."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run_launch_test(path):
    for module in "launch_testing", "launch_ros", "rclpy":
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"{module} is not installed: source a ROS 2 installation")
    paths = [str(ROOT), str(ROOT / "test/helpers"), os.environ.get("PYTHONPATH", "")]
    ended = subprocess.run(
        [sys.executable, "-m", "launch_testing.launch_test", path],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        timeout=180,
    )
    assert ended.returncode == 0


class LaunchTestFile(pytest.File):
    def collect(self):
        yield pytest.Function.from_parent(
            self, name="launch_test", callobj=lambda: run_launch_test(self.path)
        )


def pytest_pycollect_makemodule(module_path, parent):
    return LaunchTestFile.from_parent(parent, path=module_path)
