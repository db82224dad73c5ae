"""Playing on one server: from starting or calling it to leaving it."""

from __future__ import annotations

import logging

import pygame

from net.address import LOOPBACK, Address
from net.child import Child
from protocol import Command
from tanks import status
from tanks.remote import Remote
from tanks.screens.app import App
from tanks.screens.controls import Controls
from tanks.screens.hud import Hud
from ui import theme
from ui.form import Form
from ui.widgets import Button, Label, is_key
from ui.window import Screen

log = logging.getLogger(__name__)

LOCAL_BOTS = 3


class PlayScreen(Screen):
    def __init__(self, app: App, address: Address | None, quit_on_leaving: bool = False) -> None:
        """With no address, plays against bots on a server of its own."""
        self._app = app
        self._address = address
        self._quit_on_leaving = quit_on_leaving
        self._controls = Controls(self._send)
        self._hud = Hud()
        self._server: Child | None = None
        self._remote: Remote | None = None
        self._trouble: Form | None = None
        self._headline = ""
        waiting_for = f"Connecting to {address}…" if address else "Starting a local game…"
        self._waiting = Form(Label(waiting_for, 22, theme.TEXT), Button("Cancel", app.window.pop))
        self._begin()

    def _begin(self) -> None:
        self.close()
        self._trouble = self._remote = None
        if self._address:
            self._call(self._address)
        else:
            self._server = Child(
                self._app.loop,
                self._app.programs / "server.py",
                ["--host", LOOPBACK, "--port", "0", "--bots", str(LOCAL_BOTS)],
                lambda port: self._call(Address(LOOPBACK, port)),
                self._show_trouble,
            )

    def _call(self, address: Address) -> None:
        self._remote = Remote(self._app.loop, address, self._app.preferences)

    def close(self) -> None:
        if self._remote:
            self._remote.leave()
        if self._server:
            self._server.stop()
            self._server = None

    def _send(self, command: Command, now: float) -> None:
        if self._remote:
            self._remote.command(command, now)

    def _show_trouble(self, why: str) -> None:
        log.error("%s", why)
        self._controls.release_all()
        session = self._remote.session if self._remote else None
        # Some servers close at game over, and the result is what the player wants to read.
        ended = session and session.referee.outcome and status.describe(session).headline
        self._trouble = Form(
            Label(ended or "No connection", 26, theme.TEXT),
            Label(why[:1].upper() + why[1:] + ".", 16, theme.BAD),
            [Button("Connect again", self._begin), Button("Menu", self._app.window.pop)],
        )

    def handle(self, event: pygame.event.Event, now: float) -> None:
        if is_key(event, pygame.K_ESCAPE):
            window = self._app.window
            window.close_all() if self._quit_on_leaving else window.pop()
        elif self._trouble:
            self._trouble.handle(event)
        elif self._remote and self._remote.session:
            self._controls.handle(event, now)
        elif event.type != pygame.KEYDOWN:  # an early Enter means start, not cancel
            self._waiting.handle(event)

    def update(self, now: float) -> None:
        remote = self._remote
        if remote is None or self._trouble:
            return
        self._controls.repeat(now)
        remote.tick(now)
        if remote.session and (line := status.describe(remote.session).headline) != self._headline:
            self._headline = line
            log.info("%s", line)
        if remote.failure:
            self._show_trouble(remote.failure)

    def draw(self, surface: pygame.Surface, now: float) -> None:
        remote = self._remote
        if remote and remote.session and (remote.session.snapshot or not self._trouble):
            self._hud.draw(surface, remote.session, str(remote.address), now)
            dialog = self._trouble
        else:
            surface.fill(theme.BACKGROUND)
            dialog = self._trouble or self._waiting
        if dialog:
            dialog.draw_as_dialog(surface, surface.get_rect(), now)
