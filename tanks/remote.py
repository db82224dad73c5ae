"""A client's line to one game server: dialling, the session, and how it ended."""

from __future__ import annotations

from dataclasses import dataclass

import protocol
from net.address import Address
from net.connection import Connection
from net.dial import Dial
from net.loop import Loop, clock
from net.traffic import TrafficLog
from protocol import Command, Dialect
from tanks.session import Session


@dataclass
class Preferences:
    """How this client talks to every server."""

    dialect: Dialect | None = None
    traffic: TrafficLog | None = None


class Remote:
    def __init__(self, loop: Loop, address: Address, preferences: Preferences) -> None:
        self.address = address
        #: None until connected. It outlives the connection, so the last map stays on screen.
        self.session: Session | None = None
        #: Why there is no connection any more.
        self.failure = ""
        self._preferences = preferences
        self._connection: Connection | None = None
        self._dial = Dial(loop, address, self._connected, self._fail, preferences.traffic)

    def command(self, command: Command, now: float) -> None:
        if self.session:
            self.session.command(command, now)

    def tick(self, now: float) -> None:
        if self.session:
            self.session.tick(now)

    def leave(self) -> None:
        self._dial.cancel()
        self.command(protocol.END, clock())
        if self._connection:
            self._connection.close("left")

    def _connected(self, connection: Connection) -> None:
        self._connection = connection
        self.session = Session(connection.local, connection.send, self._preferences.dialect)
        connection.serve(self)

    def received(self, data: bytes) -> None:
        if self.session:
            self.session.receive(data, clock())

    def closed(self, reason: str) -> None:
        if self.session and self.session.last_words:
            reason += f"; the server said: {self.session.last_words}"
        self._fail(f"lost the connection to {self.address}: {reason}")

    def _fail(self, why: str) -> None:
        self.failure = why
