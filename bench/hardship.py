"""How long a well-behaved player waits for a map while something goes wrong beside them."""

from __future__ import annotations

import socket
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from bench import nuisances
from bench.processes import LISTEN, LOOPBACK, Server, python
from bench.report import heading, show

SECONDS = 2.0


def _measure(label: str, command: Sequence[str], nuisance: Callable[[int, float], None]) -> None:
    with Server(command) as server, socket.create_connection((LOOPBACK, server.port), 5) as player:
        wait = nuisances.longest_wait(player, partial(nuisance, server.port, SECONDS))
    show(label, wait * 1e3, "ms", most=150)


def waits(folder: Path) -> None:
    heading("A good player's longest wait for a map (a still world sends one every 100 ms)")
    server = python("server.py", *LISTEN, "--map", "riverside")
    for nuisance in nuisances.NUISANCES:
        _measure(f"a client that {nuisance.__name__.replace('_', ' ')}", server, nuisance)
    resets = nuisances.resets_at_every_stage
    _measure("a full disk under --log", [*server, "--log", "/dev/full"], resets)
    with socket.create_server((LOOPBACK, 0)) as deaf:
        directory = f"{LOOPBACK}:{deaf.getsockname()[1]}"
        _measure("a directory that hangs", [*server, "--directory", directory], resets)
    _measure("a directory that is down", [*server, "--directory", directory], resets)
