"""The first screen: a local game, or a server's address."""

from __future__ import annotations

import pygame

from net.address import parse_address
from net.loop import clock
from protocol import GAME_PORT
from tanks.screens.app import App
from tanks.screens.backdrop import Backdrop
from tanks.screens.play import PlayScreen
from ui import theme
from ui.form import Form
from ui.widgets import Button, Label, TextField, is_key
from ui.window import Screen

MENU_WIDTH = 380


class MenuScreen(Screen):
    def __init__(self, app: App, address: str = "") -> None:
        self._app = app
        self._backdrop = Backdrop(clock())
        self._address = TextField(
            "SERVER ADDRESS", self._connect, value=address, hint="host or host:port", limit=260
        )
        self._complaint = Label(colour=theme.BAD)
        self._form = Form(
            Label("Tanciņi", 64, theme.ACCENT),
            Label("Last tank standing wins.", 17),
            Label(" "),
            Button("Play against bots", lambda: app.window.push(PlayScreen(app, None))),
            Label(" "),
            self._address,
            self._complaint,
            Button("Connect", lambda: self._connect(self._address.value)),
            Label(" "),
            Button("Quit", app.window.close_all),
        )

    @property
    def takes_text(self) -> bool:
        return True

    def _connect(self, typed: str) -> None:
        try:
            address = parse_address(typed, GAME_PORT)
        except ValueError as error:
            self._complaint.content = str(error) if typed.strip() else "Type an address first."
            self._form.focus = self._address
        else:
            self._complaint.content = ""
            self._app.window.push(PlayScreen(self._app, address))

    def handle(self, event: pygame.event.Event, now: float) -> None:
        if event.type == pygame.TEXTINPUT and event.text.strip():
            self._form.focus = self._address
        if is_key(event, pygame.K_ESCAPE):
            self._app.window.close_all()
        else:
            self._form.handle(event)

    def draw(self, surface: pygame.Surface, now: float) -> None:
        width, height = surface.get_size()
        side = pygame.Rect(0, 0, min(MENU_WIDTH, width), height)
        self._backdrop.draw(surface, pygame.Rect(side.right, 0, width - side.right, height), now)
        surface.fill(theme.PANEL, side)
        self._form.draw(surface, side.inflate(-64, -64), now)
