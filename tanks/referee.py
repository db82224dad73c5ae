"""Who has won, as far as maps alone can tell: a plain server never says."""

from __future__ import annotations

from typing import NamedTuple

from tanks.scene import Happening, Owner, What
from world import Tank


class Outcome(NamedTuple):
    #: None for a draw.
    winner: Owner | None
    at: float


class Referee:
    def __init__(self) -> None:
        #: Set while the last tank stands alone.
        self.outcome: Outcome | None = None
        self._standing = 0

    def watch(self, tanks: list[Tank], news: list[Happening], now: float) -> None:
        living = [tank for tank in tanks if tank.health]
        if len(living) > 1 or any(happening.what is What.SPAWNED for happening in news):
            self.outcome = None
        elif self._standing > 1:
            self.outcome = Outcome(living[0].owner if living else None, now)
        self._standing = len(living)
