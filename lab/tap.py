"""The tap: sits between a client and a server, shows what they say, and can translate it."""

from __future__ import annotations

import logging
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import protocol
from lab.findings import JUDGEMENTS, Oddity, describe, may_be_nat
from lab.reading import CommandReader, Evidence, MapReader, Message
from lab.results import spell
from net.address import Address
from net.connection import Connection
from net.dial import Dial
from net.loop import Loop, clock
from net.timers import Throttle, Timer
from protocol import Command, Dialect, Liberty, Snapshot, Verb
from tanks.dialect import DialectFinder
from tanks.identity import Identity
from tanks.scene import Owner
from world import Tank

log = logging.getLogger(__name__)

#: Between two slices, so that each is a packet and a read of its own.
SLICE_SECONDS = 0.002
#: Between translated commands, for a server that takes one recv() for one message.
COMMAND_SECONDS = 0.02
#: What the tap holds for one direction. Past it, maps are skipped and other data ends the line.
MOST_HELD = 1024 * 1024
_DIRECTORY_TALK = re.compile(rb"\s*(?:L\s*|A[\s_]+\d+\s*|:[()]|[\d.\s]*)")


@dataclass(frozen=True)
class Wiring:
    server: Address
    slice_bytes: int = 0
    merge_seconds: float = 0.0
    delay_seconds: float = 0.0
    translate: bool = False
    #: How translated commands are written; None to find out.
    dialect: Dialect | None = None
    #: How translated maps are written: plain, underscore or packed.
    map_form: str = "plain"


class Outlet:
    """One direction's writes, sliced, merged and delayed as asked."""

    def __init__(self, loop: Loop, wiring: Wiring, gap: float = 0.0) -> None:
        self._wiring = wiring
        self._gap = max(gap, SLICE_SECONDS if wiring.slice_bytes else 0)
        self._connection: Connection | None = None
        self._queue: deque[tuple[float, bytes]] = deque()
        self._held = 0
        self._timer = Timer(loop.timers, self._flush)
        self._next_at = 0.0
        self._ending = ""

    @property
    def is_full(self) -> bool:
        return self._held + (len(self._connection.backlog) if self._connection else 0) > MOST_HELD

    @property
    def is_behind(self) -> bool:
        return self.is_full or bool(self._queue and self._queue[0][0] < clock() - 0.1)

    def attach(self, connection: Connection) -> None:
        self._connection = connection
        self._flush(clock())

    def put(self, data: bytes) -> None:
        wiring, now = self._wiring, clock()
        due = now + wiring.delay_seconds + wiring.merge_seconds
        self._held += len(data)
        if wiring.merge_seconds and self._queue and self._queue[-1][0] > now + wiring.delay_seconds:
            due, earlier = self._queue.pop()
            data = earlier + data
        self._queue.append((due, data))
        self._flush(now)

    def end(self, reason: str) -> None:
        """Close, once all that is held has gone out."""
        self._ending = reason
        self._flush(clock())

    def _flush(self, now: float) -> None:
        connection = self._connection
        if connection is None:
            return
        while self._queue and connection.is_open:
            if (due := max(self._queue[0][0], self._next_at)) > now:
                self._timer.set(due)
                return
            queued_for, data = self._queue.popleft()
            size = self._wiring.slice_bytes or len(data)
            if rest := data[size:]:
                self._queue.appendleft((queued_for, rest))
            self._held -= len(data) - len(rest)
            self._next_at = now + self._gap
            connection.send(data[:size])
        if self._ending:
            connection.finish(self._ending)


class Line:
    """One client's connection, and the tap's own to the server on its behalf."""

    def __init__(
        self,
        loop: Loop,
        client: Connection,
        wiring: Wiring,
        name: str,
        taken: Callable[[], set[Owner | None]],
    ) -> None:
        self.name = name
        self.client = client
        #: What the server's latest map says of this client's tank.
        self.mine: Tank | None = None
        self.maps = 0
        self.commands: list[Message] = []
        self._wiring = wiring
        self._to_server = Outlet(loop, wiring, COMMAND_SECONDS if wiring.translate else 0)
        self._to_client = Outlet(loop, wiring)
        self._to_client.attach(client)
        self._from_client, self._from_server = CommandReader(), MapReader()
        self._client_evidence, self._server_evidence = Evidence(), Evidence()
        self._server: Connection | None = None
        self._taken = taken
        self._identity = Identity(client.peer)
        self._our_address: re.Pattern[bytes] | None = None
        self._finder = DialectFinder(wiring.dialect)
        self._retry = Timer(loop.timers, self._try_the_other_form)
        self._server_offered = False
        self._map_lines = Throttle(burst=2, per_second=2)
        self._last_summary = ""
        self._told: set[str] = set()
        log.info("%s connected from %s", name, client.peer)
        self._dial = Dial(loop, wiring.server, self._connected, self._unreachable)

    @property
    def owners(self) -> set[Owner | None]:
        """What the server may call this client."""
        return {self._identity.owner, self._server.local if self._server else None}

    def _connected(self, server: Connection) -> None:
        self._server = server
        host, port = server.local
        self._identity = Identity(server.local)
        self._our_address = re.compile(
            rb"(?<![\d.])%b([\s_:]+)%d(?!\d)" % (re.escape(host.encode()), port)
        )
        server.serve(_ServerEnd(self))
        self._to_server.attach(server)

    def _unreachable(self, why: str) -> None:
        log.error("%s %s", self.name, why)
        self.client.close(why)

    def _tell_once(self, news: str) -> None:
        if news not in self._told:
            self._told.add(news)
            log.info("%s == %s", self.name, news)

    def _mark(self, who: str, evidence: Evidence, message: Message) -> None:
        if message.frame is not None and (
            _DIRECTORY_TALK.fullmatch(message.frame) or self._server_offered
        ):
            message.findings.discard(Oddity.UNKNOWN_FRAME)
        for finding in evidence.add(message):
            breaks, _, cause = JUDGEMENTS[finding]
            mark = "!! FAULT" if breaks else "?? differs"
            detail = f" ({message.error})" if isinstance(finding, protocol.Part) else ""
            log.warning(
                "%s %s: the %s sends %s%s. Likely: %s",
                self.name,
                mark,
                who,
                describe(finding),
                detail,
                cause,
            )

    # From the client

    def received(self, data: bytes) -> None:
        if self._to_server.is_full:
            self.client.close("it sends more than the server takes")
            return
        if not self._wiring.translate:
            self._to_server.put(data)
        for message in self._from_client.feed(data):
            command = message.command
            meaning = ""
            if command:
                self.commands = [*self.commands[-15:], message]
                meaning = "  " + " ".join(part.name.lower() for part in command if part)
            if message.frame is not None or message.raw.strip(b"\0\r\n"):
                log.info("%s -> %s%s", self.name, _masked(message.raw), meaning)
            self._mark("client", self._client_evidence, message)
            if self._wiring.translate and command:
                self._translate_command(command)
            elif self._wiring.translate and message.frame is not None:
                self._to_server.put(message.raw)

    def _translate_command(self, command: Command, resending: bool = False) -> None:
        if command.verb is Verb.GO and command.direction and not resending:
            self._finder.sent(command.direction, clock())
        frame = protocol.encode_command(command, self._finder.dialect)
        if Liberty.DOWN_AS_D in self._server_evidence.examples:
            frame = frame.replace(b"B", b"D")
        if not (self._to_server.is_behind and command.direction):  # a held key sends more
            self._to_server.put(frame)
        self._retry.set(self._finder.deadline)

    def _try_the_other_form(self, now: float) -> None:
        if now >= self._finder.deadline and (direction := self._finder.give_up(now)):
            self._translate_command(Command(Verb.GO, direction), resending=True)

    def closed(self, reason: str) -> None:
        log.info("%s the client left: %s", self.name, reason)
        self._retry.cancel()
        self._to_server.end("the client left")

    # From the server

    def server_said(self, data: bytes) -> None:
        self._server_offered |= protocol.OFFER in data
        out = []
        for message in self._from_server.feed(data):
            if message.snapshot:
                self._follow(message.snapshot)
            elif message.frame is not None or message.raw.strip(b"\0\r\n"):
                log.info("%s <- %s", self.name, _masked(message.raw))
            self._mark("server", self._server_evidence, message)
            if message.snapshot and self._to_client.is_behind:
                continue
            if self._wiring.translate and message.snapshot:
                self._to_client.put(self._translate_map(message.snapshot))
            elif not self._wiring.translate or _DIRECTORY_TALK.fullmatch(message.frame or b"?"):
                out.append(self._readdress(message.raw))
        if self._to_client.is_full and out:
            self.client.close("it reads less than the server sends")
        elif out:
            self._to_client.put(b"".join(out))

    def _follow(self, snapshot: Snapshot) -> None:
        self.maps += 1
        # Every line comes from the tap's address, so another's tank is no clue.
        others = self._taken() - self.owners
        self._identity.expects_a_tank = bool(self.commands)
        self.mine = mine = self._identity.find([t for t in snapshot.tanks if t.owner not in others])
        if self._wiring.translate:
            self._finder.saw(snapshot, mine)
            if not self._finder.is_guess:
                self._tell_once(f"commands go to the server in the {self._finder.dialect} form")
        if mine and self._server and self._identity.caveat:
            mark = "?? differs" if may_be_nat(mine.ip, self._server) else "!! FAULT"
            remedy = "repaired" if self._wiring.translate else "--translate would repair it"
            wrong = f"the server names this client {mine.ip} {mine.port}, not {self._server.local}"
            self._tell_once(f"{mark}: {wrong}; {self._identity.caveat} ({remedy})")
        terrain = snapshot.terrain
        summary = f"M {terrain.width}x{terrain.height}, {len(snapshot.tanks)} tanks"
        summary += f", {len(snapshot.shots)} shots"
        if mine:
            summary += f"; own at {mine.cell} facing {mine.hull.letter}, health {mine.health}"
        if summary != self._last_summary and self._map_lines.allows(clock()):
            self._last_summary = summary
            log.info("%s <- %s", self.name, summary)

    def _readdress(self, raw: bytes) -> bytes:
        """The server sees the tap's socket, but the client looks for its own."""
        host, port = self.client.peer
        found = self._our_address.search(raw) if self._our_address else None
        if found is None:
            return raw
        self._tell_once(f"replacing the tap's address {spell(found[0])} with {host} {port}")
        return found.re.sub(rb"%b\g<1>%d" % (host.encode(), port), raw)

    def _translate_map(self, snapshot: Snapshot) -> bytes:
        host, port = self.client.peer
        form = self._wiring.map_form
        start = protocol.encode_terrain(
            snapshot.terrain, Dialect.UNDERSCORE if form == "underscore" else Dialect.SPACE
        )
        if form == "packed":
            start = start[: -2 * len(snapshot.terrain.cells)] + b" " + snapshot.terrain.cells
        if self.mine:
            self._tell_once(
                f"replacing the tank's owner {self.mine.ip} {self.mine.port} with {host} {port}"
            )
        tanks = [replace(t, ip=host, port=port) if t is self.mine else t for t in snapshot.tanks]
        return start + protocol.encode_objects(tanks, snapshot.shots)

    def server_closed(self, reason: str) -> None:
        if self.client.is_open:
            log.info("%s the server hung up: %s", self.name, reason)
        self._to_client.end("the server hung up")


class _ServerEnd:
    def __init__(self, line: Line) -> None:
        self.received = line.server_said
        self.closed = line.server_closed


def _masked(raw: bytes) -> str:
    return spell(protocol.without_secrets(raw), 120)
