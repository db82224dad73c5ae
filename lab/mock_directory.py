"""A directory on loopback, for the server or client under test to talk to."""

from __future__ import annotations

import protocol
from lab.bench import Bench, Probe
from lab.reading import Evidence, Message, Reader
from net.address import LOOPBACK, Address
from net.connection import Connection
from net.listener import Listener
from net.loop import clock


class MockDirectory:
    def __init__(self, bench: Bench, answer: bytes = protocol.ACCEPTED) -> None:
        #: When each frame came.
        self.requests: list[tuple[float, Message]] = []
        self.callers: list[Probe] = []
        self.answer = answer
        self.bench = bench
        self.listener = Listener(bench.loop, Address(LOOPBACK, 0), self._welcome, 16)
        self.address = self.listener.address

    def _welcome(self, connection: Connection) -> Probe:
        self.callers = [*self.callers[-3:], _Caller(self, connection)]
        return self.callers[-1]


class _Caller(Probe):
    def __init__(self, directory: MockDirectory, connection: Connection) -> None:
        super().__init__(directory.bench, connection, "directory", Reader(), Evidence())
        self._directory = directory

    def heard(self, message: Message) -> None:
        if message.frame is not None and len(self._directory.requests) < 1000:
            self._directory.requests.append((clock(), message))
            self.send(self._directory.answer)
