"""Ctrl-C and SIGTERM, which end a command alike."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def on_stop_signals(handler: Callable[[int, Any], Any]) -> Iterator[None]:
    previous = {one: signal.signal(one, handler) for one in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for one, earlier in previous.items():
            signal.signal(one, earlier)


@contextmanager
def stopping_between_steps() -> Iterator[list[int]]:
    """Holds an interruption back until the block ends. The list fills when one has come."""
    received: list[int] = []
    with on_stop_signals(lambda number, _: received.append(number)):
        yield received
    if received:
        raise KeyboardInterrupt
