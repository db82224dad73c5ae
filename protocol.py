"""The tank and directory wire formats: bytes to messages and back. No sockets.

We send the plainest reading of the specification and accept every defensible one;
docs/protocol.md lists them. A peer's mistake is always a `ProtocolError`.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from world import FULL_HEALTH, Cell, Direction, Tank, Terrain

GAME_PORT = 1337
DIRECTORY_PORT = 1336
CLIENT_FRAME_LIMIT = 4 * 1024
SERVER_FRAME_LIMIT = 4 * 1024 * 1024
#: Text between frames, by which our server makes itself known.
OFFER = b"tancini extensions 1\n"
#: Its group is a player's token for resuming, which no log may show.
SECRET = re.compile(rb"(?:RESUME|WELCOME\s+\d+)\s+([0-9a-f]+)", re.IGNORECASE)

SEPARATORS = b" \t\r\n_"
_GAP = b"[" + SEPARATORS + b"]"
_UPPER = bytes.maketrans(string.ascii_lowercase.encode(), string.ascii_uppercase.encode())
_SPACED = bytes.maketrans(SEPARATORS, b" " * len(SEPARATORS))
_DIRECTIONS = {way.letter.encode(): way for way in Direction} | {b"D": Direction.DOWN}
_EXCERPT_BYTES = 48


class ProtocolError(Exception):
    """A peer sent a frame that no reading of the specification explains."""


class Dialect(Enum):
    """What stands between a command's letter and its first parameter."""

    UNDERSCORE = b"_"
    SPACE = b" "

    def __str__(self) -> str:
        return self.name.lower()


def excerpt(data: bytes) -> str:
    """The start of a peer's bytes, escaped for a log or a screen."""
    shown = SECRET.sub(lambda found: found[0].removesuffix(found[1]) + b"*", data[:_EXCERPT_BYTES])
    return repr(shown)[1:] + ("..." if len(data) > _EXCERPT_BYTES else "")


def _packed(data: bytes) -> bytes:
    return data.translate(_UPPER, SEPARATORS)


def _words(data: bytes) -> list[bytes]:
    return data.translate(_SPACED).upper().split()


# Framing


class Kind(Enum):
    FRAME = "what stood between ^ and $"
    TEXT = "bytes between frames"
    UNFINISHED = "a new ^ came before this frame's $"
    OVERSIZE = "the frame is too long"


class Piece(NamedTuple):
    kind: Kind
    data: bytes


class Framer:
    """Cuts a byte stream into pieces, however TCP split or merged it, in linear time."""

    def __init__(self, limit: int) -> None:
        self._room = limit - len(b"^$")
        self.in_frame = False
        self._skipping = False
        self._held = bytearray()

    def feed(self, data: bytes) -> list[Piece]:
        pieces: list[Piece] = []
        start = 0
        while True:
            caret = data.find(b"^", start)
            stop = len(data) if caret < 0 else caret
            if self.in_frame:
                start = self._continue_frame(data, start, stop, pieces)
            if start < stop:
                pieces.append(Piece(Kind.TEXT, data[start:stop]))
            if caret < 0:
                return pieces
            if self.in_frame and not self._skipping:
                pieces.append(Piece(Kind.UNFINISHED, self._release(b"")))
            self.in_frame, self._skipping = True, False
            start = caret + 1

    def _continue_frame(self, data: bytes, start: int, stop: int, pieces: list[Piece]) -> int:
        """Take the open frame's share of `data[start:stop]`, and say where that share ends."""
        dollar = data.find(b"$", start, stop)
        self.in_frame = dollar < 0
        if not self._skipping:
            share = data[start : stop if self.in_frame else dollar]
            if len(self._held) + len(share) > self._room:
                self._skipping = True
                pieces.append(Piece(Kind.OVERSIZE, self._release(share)[: self._room + 1]))
            elif self.in_frame:
                self._held += share
            else:
                pieces.append(Piece(Kind.FRAME, self._release(share)))
        return stop if self.in_frame else dollar + 1

    def _release(self, tail: bytes) -> bytes:
        if not self._held:
            return tail
        whole = b"".join((self._held, tail))
        self._held.clear()
        return whole


# A player's commands


class Verb(Enum):
    START = b"S"
    END = b"E"
    GO = b"G"
    FIRE = b"F"
    TURRET = b"T"


class Command(NamedTuple):
    verb: Verb
    direction: Direction | None = None


START, END, FIRE = Command(Verb.START), Command(Verb.END), Command(Verb.FIRE)
_COMMANDS = {command.verb.value: command for command in (START, END, FIRE)} | {
    verb.value + letter: Command(verb, direction)
    for verb in (Verb.GO, Verb.TURRET)
    for letter, direction in _DIRECTIONS.items()
}


def encode_command(command: Command, dialect: Dialect) -> bytes:
    if command.direction is None:
        return b"^%b$" % command.verb.value
    return b"^%b%b%b$" % (command.verb.value, dialect.value, command.direction.letter.encode())


def find_command(frame: bytes) -> Command | None:
    return _COMMANDS.get(_packed(frame))


def why_no_command(frame: bytes) -> str:
    first = _words(frame)[:1]
    if first in ([b"G"], [b"T"]):
        return f"{first[0].decode()} takes one direction: U, B, L or R"
    if first in ([b"S"], [b"E"], [b"F"]):
        return f"{first[0].decode()} takes no parameter"
    return "unknown command"


# The map


class Snapshot(NamedTuple):
    """What one `M` frame says. The wire does not tell which way a shot flies."""

    terrain: Terrain
    tanks: list[Tank]
    shots: list[Cell]


def encode_terrain(terrain: Terrain, dialect: Dialect = Dialect.SPACE) -> bytes:
    """The start of an `M` frame, which `encode_objects` ends. Encode it once and keep it."""
    spaced = bytearray(b" ") * (2 * len(terrain.cells))
    spaced[1::2] = terrain.cells
    return b"^M%b%d %d%b" % (dialect.value, terrain.width, terrain.height, bytes(spaced))


def encode_objects(tanks: Iterable[Tank], shots: Iterable[Cell]) -> bytes:
    parts = [
        f" O T {t.cell[0]} {t.cell[1]} {t.ip} {t.port} {t.hull.letter} {t.turret.letter} {t.health}"
        for t in tanks
        if t.health
    ]
    parts += [f" O S {x} {y}" for x, y in shots]
    parts.append("$")
    return "".join(parts).encode()


_MAP_START = re.compile(_GAP + b"*[Mm](?![A-Za-z])")
_MAP_SIZE = re.compile(_GAP + rb"*(\d{1,7})" + _GAP + rb"+(\d{1,7})(?!\d)")
_GAPS = re.compile(_GAP + b"*")
_OBJECT_START = re.compile(rb"(?:^| )O ?([A-Z]) (-?\d{1,9}) (-?\d{1,9})(?![^ ])")
_TANK_FIELDS = re.compile(
    rb" (?:::FFFF:)?(?P<ip>[!-~]{1,45}?)[ :](?P<port>-?\d{1,9})"
    rb" (?P<hull>[UBDLR])(?: ?(?P<turret>[UBDLR]))? (?P<health>-?\d{1,9})"
)


class MapParser:
    """Parses one connection's `M` frames, and their terrain only when its bytes change."""

    def __init__(self) -> None:
        self.terrain: Terrain | None = None
        self._terrain_bytes = b""

    def parse(self, frame: bytes) -> Snapshot:
        if self.terrain is None or not frame.startswith(self._terrain_bytes):
            terrain, end = _parse_terrain(frame)
            snapshot = parse_objects(terrain, frame[end:])
            self.terrain, self._terrain_bytes = terrain, frame[:end]
            return snapshot
        return parse_objects(self.terrain, frame[len(self._terrain_bytes) :])


def is_map(frame: bytes) -> bool:
    return _MAP_START.match(frame) is not None


def _parse_terrain(frame: bytes) -> tuple[Terrain, int]:
    """Count off width × height cells: only position tells terrain `O` from object `O`."""
    start = _MAP_START.match(frame)
    if start is None:
        raise ProtocolError("unknown command")
    size = _MAP_SIZE.match(frame, start.end())
    if size is None:
        raise ProtocolError("M must start with a width and a height")
    width, height = int(size[1]), int(size[2])
    if not width or not height:
        raise ProtocolError(f"a {width}x{height} map has no cells")
    runs, missing, at = [], width * height, size.end()
    while missing and at < len(frame):
        # A cell is at least one byte, so this slice cannot reach past the terrain.
        gap = _GAPS.match(frame, at)
        at = gap.end() if gap else at
        runs.append(_packed(frame[at : at + missing]))
        at += missing
        missing -= len(runs[-1])
    cells = b"".join(runs)
    if missing or any(digit in cells for digit in string.digits.encode()):
        raise ProtocolError(f"a {width}x{height} map needs {width * height} cells, and has fewer")
    return Terrain(width, height, cells), at


def parse_objects(terrain: Terrain, data: bytes) -> Snapshot:
    before, *fields = _OBJECT_START.split(b" ".join(_words(data)))
    if before:
        raise ProtocolError(
            f"after {len(terrain.cells)} cells an object should start, not {excerpt(before)}"
        )
    snapshot = Snapshot(terrain, [], [])
    for at in range(0, len(fields), 4):
        kind, x, y, rest = fields[at : at + 4]
        cell = int(x), int(y)
        if not terrain.contains(cell):
            continue
        if kind == b"T":
            snapshot.tanks.append(_parse_tank(cell, rest))
        elif kind == b"S":
            snapshot.shots.append(cell)
    return snapshot


def _parse_tank(cell: Cell, data: bytes) -> Tank:
    fields = _TANK_FIELDS.match(data)
    if fields is None:
        raise ProtocolError(
            f"a tank needs an address, a port, a direction and health, not {excerpt(data.strip())}"
        )
    ip, port, hull, turret, health = fields.groups()
    return Tank(
        ip=ip.decode().lower(),
        port=int(port) & 0xFFFF,  # C prints a port kept in a `short` as a negative number
        cell=cell,
        hull=_DIRECTIONS[hull],
        turret=_DIRECTIONS[turret or hull],
        health=min(max(int(health), 0), FULL_HEALTH),
    )


# The directory

LIST_REQUEST = b"^L $"
ACCEPTED, REFUSED = b"^:)$", b"^:($"
_OCTET = rb"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = re.compile(rb"\.".join([_OCTET] * 4))


class ListRequest(NamedTuple):
    pass


class Announcement(NamedTuple):
    #: None if what was announced is no port.
    port: int | None


def _parse_port(word: bytes) -> int | None:
    return int(word) if word.isdigit() and len(word) < 10 and 0 < int(word) < 65536 else None


def encode_announcement(port: int) -> bytes:
    return b"^A %d$" % port


def parse_directory_request(frame: bytes) -> ListRequest | Announcement:
    request = b" ".join(_words(frame))
    if request == b"L":
        return ListRequest()
    if request.startswith(b"A") and not request[1:2].isalpha():
        return Announcement(_parse_port(request[1:].strip()))
    raise ProtocolError("unknown command")


def parse_verdict(frame: bytes) -> bool:
    """Whether the directory accepted an announcement."""
    face = _packed(frame)
    if face not in (b":)", b":("):
        raise ProtocolError("expected :) or :(")
    return face == b":)"


def encode_server_list(servers: Iterable[tuple[str, int]]) -> bytes:
    return ("^" + "\r".join(f"{ip}\t{port}" for ip, port in servers) + "$").encode()


def parse_server_list(frame: bytes) -> list[tuple[str, int]]:
    if _packed(frame) == b":(":
        return []
    words = _words(frame.replace(b":", b" "))
    ips, ports = words[::2], [_parse_port(word) for word in words[1::2]]
    if len(ips) != len(ports) or not all(map(_IPV4.fullmatch, ips)):
        raise ProtocolError("expected pairs of an IPv4 address and a port")
    return [(ip.decode(), port) for ip, port in zip(ips, ports, strict=True) if port]
