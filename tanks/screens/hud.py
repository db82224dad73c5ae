"""One session on the screen: the battlefield, and the panels that say how it stands."""

from __future__ import annotations

import pygame

from tanks import status
from tanks.session import Session
from tanks.status import Mood, Status
from tanks.view.board import Board
from tanks.view.sprites import tank_icon
from ui import text, theme
from ui.window import draw_panel
from world import FULL_HEALTH, SHOT_DAMAGE, Tank

PANEL_WIDTH = 280
FOOTER_HEIGHT = 26
MARGIN = 16
ROW_HEIGHT = 30
BANNER_SECONDS = 3.0
_INK = {Mood.CALM: theme.TEXT, Mood.GOOD: theme.ACCENT, Mood.BAD: theme.BAD}
_KEYS = [
    ("Arrows", "drive"),
    ("W A S D", "turret"),
    ("Space", "fire"),
    ("Enter", "start"),
    ("Esc", "leave"),
]


class Hud:
    def __init__(self) -> None:
        self._board = Board()
        self._headline = ""
        self._headline_since = 0.0

    def draw(self, surface: pygame.Surface, session: Session, footer: str, now: float) -> None:
        width, height = surface.get_size()
        height -= FOOTER_HEIGHT
        panel_width = min(PANEL_WIDTH, width // 3)
        field = pygame.Rect(0, 0, width - panel_width, height)
        state = status.describe(session)
        if state.headline != self._headline:
            self._headline, self._headline_since = state.headline, now

        self._board.draw(surface, field, session.scene, now, mine=session.mine, labels={})
        if session.snapshot is None:
            _draw_banner(surface, field, state, field.centery)
        elif state.is_news and now - self._headline_since < BANNER_SECONDS:
            _draw_banner(surface, field, state, field.height // 5)
        _draw_side(surface, pygame.Rect(field.right, 0, panel_width, height), session, state)
        surface.fill(theme.RAISED, (0, height, width, FOOTER_HEIGHT))
        line = f"{footer} · {status.link_summary(session)}"
        text.draw(surface, line, 13, theme.TEXT, width - 20, midleft=(10, height + 13))


def _draw_banner(surface: pygame.Surface, field: pygame.Rect, state: Status, y: int) -> None:
    size = 40 if state.is_news else 26
    inner = pygame.Rect(0, 0, max(min(500, field.width - 4 * MARGIN), 1), 0)
    inner.height = text.paragraph_height(state.headline, size, inner.width)
    inner.height += text.paragraph_height(state.detail, 15, inner.width)
    inner.center = field.centerx, y
    draw_panel(surface, inner.inflate(2 * MARGIN, 2 * MARGIN), _INK[state.mood])
    inner.y = text.draw_paragraph(surface, state.headline, size, _INK[state.mood], inner, True)
    text.draw_paragraph(surface, state.detail, 15, theme.TEXT, inner, True)


def _draw_side(
    surface: pygame.Surface, panel: pygame.Rect, session: Session, state: Status
) -> None:
    surface.fill(theme.PANEL, panel)
    area = panel.inflate(-2 * MARGIN, -2 * MARGIN)
    keys_top = area.bottom - 20 * len(_KEYS)
    if session.snapshot:
        area.y = text.draw_paragraph(surface, state.headline, 19, _INK[state.mood], area) + 2
        area.y = text.draw_paragraph(surface, state.detail, 13, theme.MUTED, area) + MARGIN
        area.y = max(area.y, 110)  # what is below stays put as the words change
        area.y = _draw_own_health(surface, area, session.mine) + MARGIN
        area.height = keys_top - MARGIN - area.y
        _draw_tanks(surface, area, session, session.snapshot.tanks)
    if keys_top > area.y:
        for row, (key, meaning) in enumerate(_KEYS):
            y = keys_top + 20 * row
            text.draw(surface, key, 13, theme.TEXT, topleft=(area.x, y))
            text.draw(surface, meaning, 13, theme.MUTED, topleft=(area.x + 84, y))


def _draw_own_health(surface: pygame.Surface, area: pygame.Rect, mine: Tank | None) -> int:
    health = mine.health if mine else 0
    text.draw(surface, "HEALTH", 13, theme.MUTED, bottomleft=(area.x, area.y + 22))
    text.draw(surface, str(health) if mine else "–", 24, topright=area.topright)
    bar = pygame.Rect(area.x, area.y + 28, area.width, 16)
    _draw_health_bar(surface, bar, health)
    return bar.bottom


def _draw_health_bar(surface: pygame.Surface, bar: pygame.Rect, health: int) -> None:
    """Notched at each hit that the tank can take."""
    surface.fill(theme.BACKGROUND, bar)
    ink = theme.BAD if health <= SHOT_DAMAGE else theme.GOOD
    surface.fill(ink, (bar.x, bar.y, bar.width * health // FULL_HEALTH, bar.height))
    for notch in range(SHOT_DAMAGE, FULL_HEALTH, SHOT_DAMAGE):
        surface.fill(theme.PANEL, (bar.x + bar.width * notch // FULL_HEALTH, bar.y, 2, bar.height))


def _draw_tanks(
    surface: pygame.Surface, area: pygame.Rect, session: Session, tanks: list[Tank]
) -> None:
    living = sorted((t for t in tanks if t.health), key=lambda t: (t is not session.mine, t.owner))
    text.draw(surface, f"TANKS STANDING: {len(living)}", 13, theme.MUTED, topleft=area.topleft)
    for row, tank in enumerate(living[: max((area.height - 22) // ROW_HEIGHT, 0)]):
        y = area.y + 22 + row * ROW_HEIGHT + ROW_HEIGHT // 2
        mine = tank is session.mine
        icon = tank_icon(tank.owner, 26, mine)
        surface.blit(icon, icon.get_rect(midleft=(area.x, y)))
        name, ink = status.name_of(session, tank.owner), theme.ACCENT if mine else theme.TEXT
        text.draw(surface, name, 14, ink, area.width - 94, midleft=(area.x + 34, y))
        _draw_health_bar(surface, pygame.Rect(area.right - 52, y - 4, 52, 8), tank.health)
