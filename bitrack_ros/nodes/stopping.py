"""Ctrl-C and SIGTERM as a flag, so that a node stops between two frames with its files whole."""

import signal


class Stop:
    def __init__(self) -> None:
        self.requested = False
        self.on(signal.SIGINT, signal.SIGTERM)

    def on(self, *signals: signal.Signals) -> None:
        for number in signals:
            signal.signal(number, self._request)

    def _request(self, *_: object) -> None:
        self.requested = True
