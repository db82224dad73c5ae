"""Pressed and held commands, turned into the stream of them that any server understands."""

from __future__ import annotations

from collections.abc import Callable

from protocol import Command, Verb
from ui.keys import Held

#: One `G` may be a single step, so a held key repeats: late enough for a tap to stay one.
REPEAT_DELAY = 0.140
REPEAT_INTERVAL = 0.050


class Controls:
    def __init__(self, send: Callable[[Command, float], object]) -> None:
        self._send = send
        self._held: dict[Verb, Held[Command]] = {
            verb: Held(REPEAT_DELAY, REPEAT_INTERVAL) for verb in (Verb.GO, Verb.FIRE)
        }

    def press(self, command: Command, now: float) -> None:
        self._send(command, now)
        if held := self._held.get(command.verb):
            held.press(command, now)

    def release(self, command: Command, now: float) -> None:
        if held := self._held.get(command.verb):
            held.release(command, now)

    def release_all(self) -> None:
        for held in self._held.values():
            held.release_all()

    def repeat(self, now: float) -> None:
        for held in self._held.values():
            if command := held.repeat(now):
                self._send(command, now)
