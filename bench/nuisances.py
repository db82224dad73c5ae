"""Clients that misbehave, each for a bounded time, against one of our own servers on loopback.

The tests use them too.
"""

from __future__ import annotations

import contextlib
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator
from random import Random

LOOPBACK = "127.0.0.1"
CHURN = 5000


def _call(port: int, receive_buffer: int = 0) -> socket.socket:
    sock = socket.socket()
    if receive_buffer:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    sock.settimeout(10)
    sock.connect((LOOPBACK, port))
    return sock


def _for(seconds: float) -> Iterator[None]:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield


def _pour(port: int, seconds: float, first: bytes, chunk: Callable[[], bytes]) -> None:
    # The server may hang up on it: random bytes can spell ^E$.
    with _call(port) as sock, contextlib.suppress(OSError):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 32768)
        sock.sendall(first)
        for _ in _for(seconds):
            sock.sendall(chunk())


def never_reads(port: int, seconds: float) -> None:
    with _call(port, receive_buffer=1024) as sock, contextlib.suppress(OSError):
        for _ in _for(seconds):
            sock.sendall(b"^T_U$^L $^T_B$")
            time.sleep(0.01)


def sends_a_byte_a_second(port: int, seconds: float) -> None:
    with _call(port) as sock:
        for byte, _ in zip(b"^G_U$" * 99, _for(seconds), strict=False):
            sock.sendall(bytes([byte]))
            time.sleep(1)


def floods_commands(port: int, seconds: float) -> None:
    _pour(port, seconds, b"", lambda: b"^G_U$^T_L$^G_B$^T_R$" * 400)


def floods_requests(port: int, seconds: float) -> None:
    _pour(port, seconds, b"^HELLO 1 pest$", lambda: b"^ROOMS$^CHAT hi$^HELLO 1 x$^L $^A 7$" * 200)


def floods_carets(port: int, seconds: float) -> None:
    _pour(port, seconds, b"", lambda: b"^" * 8192)


def never_ends_a_frame(port: int, seconds: float) -> None:
    _pour(port, seconds, b"^G ", lambda: b"U" * 8192)


def sends_random_bytes(port: int, seconds: float) -> None:
    rng = Random(1)
    _pour(port, seconds, b"", lambda: rng.randbytes(8192))


def speaks_http(port: int, seconds: float) -> None:
    with _call(port) as sock:
        sock.sendall(b"GET /?q=^$ HTTP/1.1\r\nHost: localhost\r\n\r\n")
        time.sleep(min(seconds, 1))


def resets_at_every_stage(port: int, seconds: float) -> None:
    stages = (
        b"",
        b"^",
        b"^G_",
        b"^G_U$",
        b"^L $",
        b"^HELLO 1 x$",
        b"^HELLO 1 x$^CREATE r$",
        b"^E$",
    )
    for _ in _for(seconds):
        for stage in stages:
            for pause in (0, 0.002):
                with _call(port) as sock:
                    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    sock.sendall(stage)
                    time.sleep(pause)


def connects_and_closes_5000_times(port: int, seconds: float) -> None:
    for count in range(CHURN):
        with _call(port) as sock:
            if count % 50 == 0:  # keeps within the listener's queue, whose overflow costs seconds
                sock.sendall(b"^L $")
                sock.recv(1)


NUISANCES = [
    never_reads,
    sends_a_byte_a_second,
    floods_commands,
    floods_requests,
    floods_carets,
    never_ends_a_frame,
    sends_random_bytes,
    speaks_http,
    resets_at_every_stage,
    connects_and_closes_5000_times,
]


def longest_wait(player: socket.socket, meanwhile: Callable[[], object]) -> float:
    """The longest time between two maps, for a player who only listens."""
    disturbance = threading.Thread(target=meanwhile)
    disturbance.start()
    longest, last = 0.0, time.perf_counter()
    while disturbance.is_alive():
        data = player.recv(1 << 20)
        if not data:
            raise ConnectionError("the well-behaved player was dropped")
        if b"$" in data:
            now = time.perf_counter()
            longest, last = max(longest, now - last), now
    return longest
