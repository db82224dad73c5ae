"""Save files: a line that names the format and sums the rest, then the world as JSON."""

from __future__ import annotations

import os
import re
import zlib
from pathlib import Path

import msgspec

from droids.game.checking import Unsound, check_world
from droids.game.state import World
from net.cli import Failure

#: A save holds positions in compiled code, so a change to the compiler's output changes this too.
VERSION = 1
LARGEST_SAVE = 256 * 1024 * 1024
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?net-droids-save (\d{1,9}) ([0-9a-f]{8})\r?\n")


def encode(world: World) -> bytes:
    body = msgspec.json.encode(world)
    return b"net-droids-save %d %08x\n%b\n" % (VERSION, zlib.crc32(body), body)


def decode(data: bytes) -> World:
    """Raises Unsound."""
    header = _HEADER.match(data)
    if header is None:
        raise Unsound("it is not a Net Droîds save")
    if int(header[1]) != VERSION:
        raise Unsound(f"its format is version {int(header[1])}, and this program reads {VERSION}")
    body = data[header.end() :].strip()
    if zlib.crc32(body) != int(header[2], 16):
        raise Unsound("it is damaged: its checksum is wrong")
    try:
        world = msgspec.json.decode(body, type=World)
        check_world(world)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, Unsound) as error:
        raise Unsound(f"it is damaged: {error}") from None
    return world


def read(path: Path) -> World:
    try:
        if path.stat().st_size > LARGEST_SAVE:
            raise Unsound(f"a save is at most {LARGEST_SAVE >> 20} MiB")
        return decode(path.read_bytes())
    except OSError as error:
        raise Failure(f"cannot read {path}: {error.strerror}") from None
    except Unsound as error:
        raise Failure(f"cannot open {path}: {error}. It has been left as it is.") from None


def write_privately(path: Path, data: bytes) -> None:
    """All of it or none of it, even across a power cut, and for its owner's eyes alone."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.tmp")
    draft.unlink(missing_ok=True)
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    if os.name == "posix":  # the new name lasts only once its folder is on the disk too
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
