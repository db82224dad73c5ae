"""Text on the screen. Anyone's text may be passed in: it stays text."""

from __future__ import annotations

import unicodedata
from functools import cache, lru_cache

import pygame

from ui import theme
from ui.theme import Colour

LONGEST_LINE = 400
#: Stands for a character that the font lacks.
UNKNOWN = "¤"


@cache
def font(size: int) -> pygame.font.Font:
    """pygame's own font, which covers Latin and Cyrillic and is the same on every machine."""
    pygame.font.init()
    return pygame.font.Font(pygame.font.get_default_font(), size)


@lru_cache(maxsize=4096)
def _drawable(character: str) -> str:
    category = unicodedata.category(character)
    if character.isspace():
        return " "
    # `Font.render` raises on NUL, on surrogates and on text of no width.
    if category in ("Cc", "Cf", "Cs", "Mn", "Me"):
        return ""
    metrics = font(16).metrics(character) if ord(character) <= 0xFFFF else None
    return character if metrics and metrics[0] and metrics[0][4] else UNKNOWN


def drawable(text: str) -> str:
    return "".join(map(_drawable, unicodedata.normalize("NFC", text[:LONGEST_LINE])))


def width_of(text: str, size: int) -> int:
    return font(size).size(drawable(text))[0]


@lru_cache(maxsize=1024)
def render(
    text: str, size: int, colour: Colour = theme.TEXT, max_width: int | None = None
) -> pygame.Surface:
    """One line, cut with an ellipsis if it is too wide. The surface is shared: do not change it."""
    line = drawable(text)
    if max_width is not None and font(size).size(line)[0] > max_width:
        line = line[: _fitting(line, size, max_width - font(size).size("…")[0])] + "…"
    return font(size).render(line or " ", True, colour)


def _fitting(line: str, size: int, width: int) -> int:
    """How many of the line's characters fit."""
    low, high = 0, len(line)
    while low < high:
        middle = (low + high + 1) // 2
        if font(size).size(line[:middle])[0] <= width:
            low = middle
        else:
            high = middle - 1
    return low


@lru_cache(maxsize=256)
def wrap(text: str, size: int, width: int) -> tuple[str, ...]:
    """Break at spaces, and inside a word only if it is wider than a line."""
    rest, lines = drawable(text), []
    while rest:
        end = max(_fitting(rest, size, width), 1)
        if end < len(rest) and (space := rest.rfind(" ", 0, end + 1)) > 0:
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return tuple(lines)


def draw(
    target: pygame.Surface,
    text: str,
    size: int,
    colour: Colour = theme.TEXT,
    max_width: int | None = None,
    **anchor: tuple[int, int],
) -> pygame.Rect:
    """Draw one line at a `Rect` anchor, such as `center=(x, y)`."""
    image = render(text, size, colour, max_width)
    rect = image.get_rect(**anchor)
    target.blit(image, rect)
    return rect
