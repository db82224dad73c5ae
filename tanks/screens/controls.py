"""The player's keys, turned into commands."""

from __future__ import annotations

from collections.abc import Callable

import pygame

from protocol import FIRE, START, Command, Verb
from ui.keys import SCANCODES, Held
from world import Direction

#: One `G` may be a single step, so a held key repeats: late enough for a tap to stay one.
REPEAT_DELAY = 0.140
REPEAT_INTERVAL = 0.050

_COMMANDS = {
    SCANCODES[key]: command
    for key, command in {
        "up": Command(Verb.GO, Direction.UP),
        "down": Command(Verb.GO, Direction.DOWN),
        "left": Command(Verb.GO, Direction.LEFT),
        "right": Command(Verb.GO, Direction.RIGHT),
        "w": Command(Verb.TURRET, Direction.UP),
        "s": Command(Verb.TURRET, Direction.DOWN),
        "a": Command(Verb.TURRET, Direction.LEFT),
        "d": Command(Verb.TURRET, Direction.RIGHT),
        "space": FIRE,
        "return": START,
        "kp_enter": START,
    }.items()
}


class Controls:
    def __init__(self, send: Callable[[Command, float], object]) -> None:
        self._send = send
        self._held: dict[Verb, Held[Command]] = {
            verb: Held(REPEAT_DELAY, REPEAT_INTERVAL) for verb in (Verb.GO, Verb.FIRE)
        }

    def handle(self, event: pygame.event.Event, now: float) -> None:
        if event.type == pygame.WINDOWFOCUSLOST:
            self.release_all()
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.scancode in _COMMANDS:
            command = _COMMANDS[event.scancode]
            held = self._held.get(command.verb)
            if event.type == pygame.KEYDOWN:
                self._send(command, now)
                if held:
                    held.press(command, now)
            elif held:
                held.release(command, now)

    def repeat(self, now: float) -> None:
        for held in self._held.values():
            if command := held.repeat(now):
                self._send(command, now)

    def release_all(self) -> None:
        for held in self._held.values():
            held.release_all()
