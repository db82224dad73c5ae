"""What every screen of the client shares."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from net.loop import Loop
from tanks.remote import Preferences
from ui.window import Window


@dataclass
class App:
    window: Window
    loop: Loop
    preferences: Preferences
    #: The folder of `server.py`, which a local game runs as a child.
    programs: Path
