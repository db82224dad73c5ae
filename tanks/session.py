"""A client's side of one connection, without the socket: bytes in, a picture of the game out."""

from __future__ import annotations

import logging
from collections.abc import Callable

import protocol
from net.timers import Throttle
from protocol import Command, Dialect, Framer, Kind, MapParser, ProtocolError, Snapshot, Verb
from tanks.dialect import DialectFinder
from tanks.identity import Identity
from tanks.referee import Referee
from tanks.scene import Owner, Scene
from world import Tank

log = logging.getLogger(__name__)

_TEXT_KEPT = 200


class Session:
    def __init__(
        self, local: Owner, send: Callable[[bytes], object], dialect: Dialect | None = None
    ) -> None:
        self.local = local
        self.scene = Scene()
        self.referee = Referee()
        self.identity = Identity(local)
        self.finder = DialectFinder(dialect)
        self.snapshot: Snapshot | None = None
        self.mine: Tank | None = None
        self.bytes_received = 0
        self.last_error = ""
        self.offered_extensions = False
        self._send = send
        self._framer = Framer(protocol.SERVER_FRAME_LIMIT)
        self._maps = MapParser()
        self._last_map = b""
        self._text = b""
        self._complaints = Throttle(burst=5, per_second=0.2)

    @property
    def last_words(self) -> str:
        """The last line of text since the last frame: why a server turned us away."""
        lines = self._text.replace(protocol.OFFER, b"").strip(b"\0 \t\r\n").splitlines()
        return lines[-1].decode(errors="replace") if lines else ""

    # From the server

    def receive(self, data: bytes, now: float) -> None:
        self.bytes_received += len(data)
        for kind, piece in self._framer.feed(data):
            if kind is Kind.TEXT:
                self._read_text(piece)
            elif kind is not Kind.FRAME:
                self._complain(piece, kind.value, now)
            else:
                self._text = b""
                try:
                    self._read_frame(piece, now)
                except ProtocolError as error:
                    self._complain(piece, str(error), now)

    def _read_text(self, text: bytes) -> None:
        self._text = (self._text + text)[-_TEXT_KEPT:]
        if not self.offered_extensions and protocol.OFFER in self._text:
            self.offered_extensions = True
            self.finder.settle()

    def _read_frame(self, frame: bytes, now: float) -> None:
        # Some servers send the same map as fast as they can.
        if frame != self._last_map or not frame:
            self._show(self._maps.parse(frame), now)
            self._last_map = frame

    def _show(self, snapshot: Snapshot, now: float) -> None:
        self.snapshot = snapshot
        self.mine = self.identity.find(snapshot.tanks)
        self.finder.saw(snapshot, self.mine)
        self.referee.watch(snapshot.tanks, self.scene.update(snapshot, now), now)

    def _complain(self, frame: bytes, why: str, now: float) -> None:
        self.last_error = f"{why}, in {protocol.excerpt(frame)}"
        if self._complaints.allows(now):
            log.warning("skipped a frame: %s", self.last_error)

    # To the server

    def command(self, command: Command, now: float) -> None:
        if command.verb is Verb.GO and command.direction:
            self.finder.sent(command.direction, now)
        self._write(command)

    def tick(self, now: float) -> None:
        if now >= self.finder.deadline and (direction := self.finder.give_up(now)):
            self._write(Command(Verb.GO, direction))

    def _write(self, command: Command) -> None:
        self._send(protocol.encode_command(command, self.finder.dialect))
