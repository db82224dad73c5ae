"""A computer player. It knows only what a map frame says, so it can play on any server."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from enum import Enum
from random import Random
from typing import NamedTuple

from protocol import Command
from tanks.bot_controls import Controls
from tanks.bot_senses import Lookout, Quarry
from tanks.paths import LONGEST_SHOT, Navigator
from world import (
    RELOAD_SECONDS,
    STEP_SECONDS,
    TICK_SECONDS,
    Cell,
    Direction,
    Shot,
    Tank,
    Terrain,
    distance,
)


class Level(Enum):
    EASY = "easy"
    NORMAL = "normal"
    HARD = "hard"


class Skill(NamedTuple):
    #: Seconds before it notices a move or a shot.
    reaction: float
    #: The share of shots that it notices at all.
    alertness: float
    #: Seconds that it dawdles, on average, after a step and after reloading.
    step_rest: float
    fire_rest: float
    #: The range from which it likes to shoot.
    standoff: int
    leads: bool
    #: Whether it leaves the enemy's line of fire to reload.
    weaves: bool


# fmt: off
SKILLS = {
    #                   reaction alertness step_rest fire_rest standoff leads weaves
    Level.EASY:   Skill(0.37,    0.3,      0.15,     0.60,     5,       False, False),
    Level.NORMAL: Skill(0.24,    0.8,      0.03,     0.20,     5,       True,  False),
    Level.HARD:   Skill(0.09,    1.0,      0.00,     0.01,     3,       True,  True),
}
# fmt: on

#: Another enemy must be this much nearer to draw a bot off its target.
LOYALTY_CELLS = 3
#: Two bots that mirror each other's steps fall out of time by hesitating this often.
HESITATION = 0.15
SHUN_SECONDS = 10.0
_WAYS = tuple(Direction)


class Bot:
    def __init__(self, level: Level, rng: Random) -> None:
        self.level = level
        self._skill = SKILLS[level]
        self._rng = rng
        self._controls = Controls()
        self._lookout = Lookout(self._skill.reaction, self._skill.alertness, rng)
        self._navigator = Navigator(rng)
        self._quarry: Quarry | None = None
        self._shunned_until: dict[tuple[str, int], float] = {}

    def think(
        self, terrain: Terrain, me: Tank, tanks: Iterable[Tank], shots: Iterable[Shot], now: float
    ) -> list[Command]:
        """The commands to give now. Call it every tick while `me` is alive."""
        controls = self._controls
        controls.watch(terrain, me, now)
        self._lookout.watch(me.cell, shots, now)
        others = [tank for tank in tanks if tank.cell != me.cell]
        quarry = self._follow_quarry(me, others, now)
        if quarry is None:
            return []

        commands = []
        aim = self._firing_line(terrain, me.cell, quarry, now) if controls.can_fire(now) else None
        if aim:
            commands.append(controls.aim(me, aim, now))
            if controls.turret_turns or me.hull is aim:
                quarry.misses += 1
                reload = RELOAD_SECONDS + self._about(self._skill.fire_rest)
                return [*commands, controls.fire(now, reload)]

        if controls.can_go(now) or self._navigator.searching:
            # Living tanks further off will have moved by the time we get there.
            closed = {t.cell for t in others if not t.health or distance(t.cell, me.cell) == 1}
            self._plan(terrain, me.cell, quarry, closed, now)
            if controls.can_go(now) and (
                way := aim or self._step(terrain, me, quarry, closed, now)
            ):
                commands.append(controls.go(me, way, now, self._about(self._skill.step_rest)))
        return commands

    def _about(self, seconds: float) -> float:
        return seconds * (0.5 + self._rng.random())

    def _follow_quarry(self, me: Tank, others: list[Tank], now: float) -> Quarry | None:
        owner = self._quarry.owner if self._quarry else None

        def remoteness(tank: Tank) -> tuple[bool, int]:
            loyalty = LOYALTY_CELLS if tank.owner == owner else 0
            shunned = now < self._shunned_until.get(tank.owner, -math.inf)
            return shunned, distance(me.cell, tank.cell) - loyalty

        enemy = min((tank for tank in others if tank.health), key=remoteness, default=None)
        if enemy is None:
            self._quarry = None
            return None
        if self._quarry is None or enemy.owner != owner:
            self._quarry = Quarry(enemy, self._skill.reaction)
        self._quarry.watch(enemy, now)
        return self._quarry

    def _firing_line(
        self, terrain: Terrain, here: Cell, quarry: Quarry, now: float
    ) -> Direction | None:
        """The way to shoot now so as to hit, if there is one."""
        target = quarry.cell
        if distance(here, target) > LONGEST_SHOT:
            return None
        if self._skill.leads:
            # A shot flies along one axis only, so the longer one gives its time of flight.
            flight = max(abs(target[0] - here[0]), abs(target[1] - here[1])) - 1
            target = quarry.expected_cell(terrain, now + flight * TICK_SECONDS)
        return terrain.line_of_fire(here, target)

    def _plan(
        self, terrain: Terrain, here: Cell, quarry: Quarry, closed: Collection[Cell], now: float
    ) -> None:
        # Every miss draws the bot closer, and point-blank nothing is dodged or cancelled.
        standoff = max(1, self._skill.standoff - quarry.misses)
        self._navigator.plan(terrain, here, quarry.cell, standoff, closed, now)

    def _step(
        self, terrain: Terrain, me: Tank, quarry: Quarry, closed: Collection[Cell], now: float
    ) -> Direction | None:
        here = me.cell
        if self._lookout.threatens(terrain, here):
            return self._sidestep(terrain, here, quarry, closed)
        weaving = (
            self._skill.weaves
            and self._controls.turret_turns
            and not self._controls.loaded_by(now + TICK_SECONDS)
        )
        if weaving and terrain.line_of_fire(quarry.cell, here):
            return self._sidestep(terrain, here, quarry, closed)
        if self._rng.random() < HESITATION:
            return None
        way = self._navigator.next_step(terrain, here, closed)
        if way is None or self._lookout.threatens(terrain, way.beyond(here)):
            return None
        return None if weaving and terrain.line_of_fire(quarry.cell, way.beyond(here)) else way

    def _sidestep(
        self, terrain: Terrain, here: Cell, quarry: Quarry, closed: Collection[Cell]
    ) -> Direction | None:
        """The way to the firmest ground that is out of every line of fire."""
        waits = {
            way: STEP_SECONDS[terrain.at(cell)] + self._rng.random() / 100
            for way in _WAYS
            if terrain.drivable(cell := way.beyond(here))
            and cell not in closed
            and cell != quarry.cell
            and not terrain.line_of_fire(quarry.cell, cell)
            and not self._lookout.threatens(terrain, cell)
        }
        return min(waits, key=waits.__getitem__, default=None)
