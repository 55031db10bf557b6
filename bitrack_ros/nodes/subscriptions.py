"""Subscriptions that hear their publisher, whatever its quality of service."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

QUEUE = 10
COUNTS_MISSED = hasattr(Subscription, "CallbackType")  # Humble passes callbacks only the message.


def subscribe(
    node: Node, kind: type, topic: str, callback: Callable[..., None], **qos: Any
) -> Subscription:
    """Without rclpy's warning of an incompatible publisher, which another subscription hears."""
    return node.create_subscription(
        kind,
        topic,
        callback,
        QoSProfile(**{"depth": QUEUE} | qos),
        event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
    )


def subscribe_latched(node: Node, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
    """Hears what was latched before the node started, which a volatile subscription does not."""
    subscribe(node, kind, topic, callback, depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Input:
    """A subscription with its publisher's reliability.

    A reliable one gets nothing from a best-effort publisher, and a best-effort one loses large
    frames. The callback takes all the messages that are waiting, oldest first.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, callback: Callable[[list[Any]], None]
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.publishers = 0
        self._missed = 0
        self._node, self._kind, self._name, self._callback = node, kind, topic, callback
        self._subscription: Subscription | None = None
        self._number: int | None = None
        self.follow_publisher()

    def follow_publisher(self) -> None:
        """To be called every so often, as a camera may start late or with other settings."""
        infos = self._node.get_publishers_info_by_topic(self.topic)
        offered = {info.qos_profile.reliability for info in infos}
        self.publishers = len(infos)
        wanted = ReliabilityPolicy.RELIABLE
        if ReliabilityPolicy.BEST_EFFORT in offered:
            wanted = ReliabilityPolicy.BEST_EFFORT
        old = self._subscription
        if old is None or old.qos_profile.reliability != wanted:
            waiting = self._take_waiting() if old else []
            take = self._on_message if COUNTS_MISSED else partial(self._on_message, info={})
            self._subscription = subscribe(
                self._node, self._kind, self._name, take, reliability=wanted
            )
            if old:
                self._node.destroy_subscription(old)
            self._number = None
            if waiting:
                self._callback(waiting)

    def take_missed(self) -> int:
        """Messages lost or pushed out of the queue since the last call. Humble cannot tell."""
        missed, self._missed = self._missed, 0
        return missed

    def close(self) -> None:
        assert self._subscription is not None
        self._node.destroy_subscription(self._subscription)

    def _on_message(self, message: Any, info: dict[str, Any]) -> None:
        self._count(info)
        self._callback([message, *self._take_waiting()])

    def _take_waiting(self) -> list[Any]:
        """The executor hands over one message at a time, which would let a queue build up."""
        assert self._subscription is not None
        waiting: list[Any] = []
        handle = self._subscription.handle
        with handle:
            while len(waiting) < QUEUE and (taken := handle.take_message(self._kind, False)):
                waiting.append(taken[0])
                self._count(taken[1])
        return waiting

    def _count(self, info: dict[str, Any]) -> None:
        number = info.get("publication_sequence_number")
        if number and self._number and self.publishers <= 1:
            self._missed += max(number - self._number - 1, 0)
        self._number = number
