"""A tracker node in another process, and a node here that talks to it. The tests use it too."""

import itertools
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rclpy
from rcl_interfaces.srv import ListParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher

from bitrack_ros.nodes.main import TRACKER_COMMAND

PATIENCE = 30.0
_ASK_AGAIN_SECONDS = 5.0
_NUMBERS = itertools.count()


class Rig:
    """A context manager, with a namespace of its own. Topics are relative to that."""

    def __init__(self, namespace: str = "") -> None:
        self.tracker = "bitrack"
        self.namespace = namespace or f"/rig_{os.getpid()}_{next(_NUMBERS)}"
        self.node = rclpy.create_node("rig", namespace=self.namespace)
        self.process: subprocess.Popen[bytes] | None = None
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self._log.touch()

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.stop()
        self._executor.shutdown()
        self.node.destroy_node()
        self._folder.cleanup()

    @property
    def log(self) -> str:
        return self._log.read_text()

    def start(self, *ros_arguments: str, **parameters: object) -> None:
        command = [*TRACKER_COMMAND, "--ros-args", "-r", f"__ns:={self.namespace}", *ros_arguments]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={value}"]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        assert self.process
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def spin(self, seconds: float) -> None:
        self._executor.spin_once(timeout_sec=max(seconds, 0))

    def until(self, done: Callable[[], Any], seconds: float = PATIENCE) -> Any:
        """Spins until `done` gives something true, and returns that."""
        deadline = time.monotonic() + seconds
        while not (result := done()):
            if time.monotonic() > deadline or (self.process and self.process.poll() is not None):
                raise TimeoutError(f"gave up waiting. The node said:\n{self.log}")
            self.spin(0.02)
        return result

    def listen(self, kind: type, topic: str) -> list[Any]:
        """The list to which the topic's messages are added."""
        heard: list[Any] = []
        self.node.create_subscription(kind, topic, heard.append, 100)
        return heard

    def advertise(self, kind: type, topic: str, qos: Any = 10) -> Publisher:
        """A publisher that the tracker hears, and whose earlier subscriptions it knows of."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        self.meet()
        return publisher

    def meet(self) -> None:
        """Endpoints are discovered in order, so an answer to a new client shows that all are."""
        self.call(ListParameters, "list_parameters")

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        client = self.node.create_client(kind, f"{self.tracker}/{service}")
        self.until(client.service_is_ready)
        futures = []

        def answer() -> Any:
            # Fast DDS drops the answer to a client that the node has not discovered yet.
            if time.monotonic() - began >= _ASK_AGAIN_SECONDS * len(futures):
                futures.append(client.call_async(kind.Request(**fields)))
            return next((future.result() for future in futures if future.done()), None)

        began = time.monotonic()
        response = self.until(answer)
        self.node.destroy_client(client)
        return response

    def set(self, name: str, value: Any) -> Any:
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, "set_parameters", parameters=[parameter]).results[0]
