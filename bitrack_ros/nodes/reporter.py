"""Publishes each report, after a short wait where its depth image is still on its way."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from bitrack_ros.live.health import Health
from bitrack_ros.live.locator import Locator
from bitrack_ros.live.report import Report
from bitrack_ros.nodes.outputs import Outputs


def steady_timer(node: Node, seconds: float, callback: Callable[[], None]) -> Any:
    """A timer that runs on when simulated time stands still, or the clock is stepped."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Reporter:
    def __init__(
        self,
        node: Node,
        outputs: Outputs,
        locator: Locator,
        health: Health,
        has_depth: Callable[[], bool],
    ) -> None:
        self._has_depth = has_depth
        self._outputs, self._locator, self._health = outputs, locator, health
        self._held: Report | None = None
        self._timer = steady_timer(node, 1.0, self.flush)
        self._timer.cancel()

    def send(self, report: Report | None) -> None:
        if report is None:
            return
        self.flush()
        if self._locator.expects_depth(report) and self._has_depth():
            self._held = report
            self._timer.timer_period_ns = max(int(self._locator.settings.depth.wait * 1e9), 1)
            self._timer.reset()
        else:
            self._publish(report)

    def flush(self) -> None:
        """Publishes the report that waits, with whatever depth there is."""
        if self._held:
            report, self._held = self._held, None
            self._timer.cancel()
            if self._locator.expects_depth(report):
                self._locator.note_fruitless_wait()
            self._publish(report)

    def on_depths(self, depths: list[Any]) -> None:
        for depth in depths:
            self._locator.add_depth(depth, time.monotonic())
        if self._held and not self._locator.expects_depth(self._held):
            self.flush()

    def _publish(self, report: Report) -> None:
        self._locator.locate(report, self._outputs.wants_bearing)
        self._outputs.publish_results(report)
        if not report.is_repeat:
            self._health.note_published(time.monotonic() - report.shot.arrived)
        self._outputs.publish_pictures(report)
