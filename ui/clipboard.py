"""Pasting, as if the clipboard's text were typed."""

from __future__ import annotations

import re
import sys

import pygame

#: The one type that both pygame and pygame-ce serve. On Windows it is not what it says.
TEXT_TYPE = "text/plain;charset=utf-8"
ENCODING = "utf-16-le" if sys.platform == "win32" else "utf-8"
#: More than any field takes, so that a whole file on the clipboard costs no frame.
_MOST_BYTES = 16 * 1024


def is_paste(event: pygame.event.Event) -> bool:
    # Windows reports AltGr as Ctrl+Alt, and AltGr+V is a Czech keyboard's @.
    if event.type != pygame.KEYDOWN or event.mod & pygame.KMOD_ALT:
        return False
    if event.key == pygame.K_INSERT:
        return bool(event.mod & pygame.KMOD_SHIFT)
    is_v = event.key == pygame.K_v or event.scancode == pygame.KSCAN_V  # a Russian one has no V
    return is_v and bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI))


def as_typing() -> pygame.event.Event:
    """One line with nothing invisible in it, since a field holds no more."""
    pygame.scrap.init()
    data = pygame.scrap.get(TEXT_TYPE) or b""
    lines = data[:_MOST_BYTES].decode(ENCODING, "ignore").partition("\0")[0].splitlines()
    line = re.sub(r"\s", " ", " ".join(each.strip() for each in lines))
    return pygame.event.Event(pygame.TEXTINPUT, text="".join(filter(str.isprintable, line)).strip())
