"""Gamepads, turned into key events. Each has a `pad` name for games, and a key for menus."""

from __future__ import annotations

import contextlib

import pygame
from pygame._sdl2 import controller

#: A stick must go this far to press, and come back this far to release.
_PRESS, _RELEASE = 0.55 * 32767, 0.35 * 32767
_BUTTONS = {
    pygame.CONTROLLER_BUTTON_DPAD_UP: "up",
    pygame.CONTROLLER_BUTTON_DPAD_DOWN: "down",
    pygame.CONTROLLER_BUTTON_DPAD_LEFT: "left",
    pygame.CONTROLLER_BUTTON_DPAD_RIGHT: "right",
    pygame.CONTROLLER_BUTTON_A: "a",
    pygame.CONTROLLER_BUTTON_B: "b",
    pygame.CONTROLLER_BUTTON_Y: "y",
    pygame.CONTROLLER_BUTTON_START: "start",
    pygame.CONTROLLER_BUTTON_BACK: "back",
    pygame.CONTROLLER_BUTTON_RIGHTSHOULDER: "trigger",
}
#: Each axis: its stick, and the names of its two ends.
_AXES = {
    pygame.CONTROLLER_AXIS_LEFTX: (0, "left", "right"),
    pygame.CONTROLLER_AXIS_LEFTY: (0, "up", "down"),
    pygame.CONTROLLER_AXIS_RIGHTX: (1, "aim_left", "aim_right"),
    pygame.CONTROLLER_AXIS_RIGHTY: (1, "aim_up", "aim_down"),
    pygame.CONTROLLER_AXIS_TRIGGERRIGHT: (2, "trigger", "trigger"),
}
_MENU_KEYS = {
    "up": pygame.K_UP,
    "down": pygame.K_DOWN,
    "left": pygame.K_LEFT,
    "right": pygame.K_RIGHT,
    "a": pygame.K_RETURN,
    "b": pygame.K_ESCAPE,
    "trigger": pygame.K_TAB,
}


class Gamepads:
    def __init__(self) -> None:
        self._open: list[controller.Controller] = []
        self._axes = dict.fromkeys(_AXES, 0)
        self._pushed: dict[int, str | None] = {}
        with contextlib.suppress(pygame.error):
            controller.init()

    def translate(self, event: pygame.event.Event) -> list[pygame.event.Event]:
        """The event itself, or what it means if it is a gamepad's."""
        if event.type == pygame.CONTROLLERDEVICEADDED:
            with contextlib.suppress(pygame.error):
                self._open.append(controller.Controller(event.device_index))
        elif event.type == pygame.CONTROLLERDEVICEREMOVED:
            self._open = [pad for pad in self._open if pad.attached()]
            self._axes, self._pushed = dict.fromkeys(_AXES, 0), {}
            return [pygame.event.Event(pygame.WINDOWFOCUSLOST)]  # let go of all it held
        elif event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
            if event.button in _BUTTONS:
                return [_key(event.type == pygame.CONTROLLERBUTTONDOWN, _BUTTONS[event.button])]
        elif event.type == pygame.CONTROLLERAXISMOTION and event.axis in _AXES:
            self._axes[event.axis] = event.value
            return self._follow_stick(_AXES[event.axis][0])
        return [event]

    def _follow_stick(self, stick: int) -> list[pygame.event.Event]:
        """A stick presses one way at a time: the way that it leans most."""
        axes = (axis for axis in _AXES if _AXES[axis][0] == stick)
        axis = max(axes, key=lambda each: abs(self._axes[each]))
        lean, before = self._axes[axis], self._pushed.get(stick)
        way = _AXES[axis][1] if lean < 0 else _AXES[axis][2]
        after = way if abs(lean) > (_RELEASE if before else _PRESS) else None
        self._pushed[stick] = after
        changes = ((False, before), (True, after)) if before != after else ()
        return [_key(down, name) for down, name in changes if name]


def pad_name(event: pygame.event.Event) -> str:
    """Empty for a key of the keyboard."""
    return str(getattr(event, "pad", ""))


def _key(down: bool, name: str) -> pygame.event.Event:
    kind = pygame.KEYDOWN if down else pygame.KEYUP
    return pygame.event.Event(kind, key=_MENU_KEYS.get(name, 0), mod=0, scancode=0, pad=name)
