"""One room: its players, its bots, its match, and who gets a map when."""

from __future__ import annotations

import logging
import math
from collections.abc import Sized
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Protocol

from net.timers import Metronome
from protocol import Command, Dialect, Verb, encode_objects, encode_terrain
from tanks.bot import Bot, Level
from tanks.match import DrainBegan, Event, Match, Phase, PhaseBegan
from world import BOT_IP, TICK_SECONDS, Arena, Tank, World

log = logging.getLogger(__name__)

#: A command that changes the world is answered with a map at once, but only this often.
PROMPT_MAP_SECONDS = 0.050

#: Rooms on one map share the bytes of its terrain.
_terrain_bytes = lru_cache(maxsize=16)(encode_terrain)


class Link(Protocol):
    """All that a room needs of a connection."""

    @property
    def backlog(self) -> Sized: ...

    def send(self, data: bytes) -> None: ...

    def close(self, reason: str) -> None: ...


@dataclass(frozen=True)
class Options:
    arena: Arena
    room_size: int = 16
    bots: int = 0
    rate: int = 20
    dialect: Dialect = Dialect.SPACE


@dataclass(eq=False, slots=True)
class Player:
    link: Link
    tank: Tank
    room: Room | None = None
    next_prompt_map_at: float = -math.inf


def name_of(tank: Tank) -> str:
    return f"bot {tank.port}" if tank.is_bot else f"{tank.ip} {tank.port}"


class Room:
    def __init__(self, number: int, options: Options, rng: Random, now: float) -> None:
        self.number = number
        self.world = World(options.arena, rng)
        self.match = Match(self.world)
        self.players: dict[Tank, Player] = {}
        self.bots: dict[Tank, Bot] = {}
        self._rng = rng
        self._ticks = Metronome(now, TICK_SECONDS)
        self._frames = Metronome(now, 1 / options.rate)
        self._terrain = _terrain_bytes(options.arena.terrain, options.dialect)
        self._frame, self._frame_version = b"", -1
        self._broadcast_version = -1
        self._rested = False

    # Members

    def add(self, player: Player, now: float) -> None:
        player.room = self
        self.players[player.tank] = player
        self.match.enter(player.tank, now)
        self._send_map(player)

    def remove(self, player: Player) -> None:
        player.room = None
        del self.players[player.tank]
        self.match.leave(player.tank)

    def add_bot(self, level: Level, now: float) -> None:
        tank = Tank(BOT_IP, len(self.bots) + 1)
        self.bots[tank] = Bot(level, self._rng)
        self.match.enter(tank, now)

    # Commands

    def obey(self, player: Player, commands: list[Command], now: float) -> None:
        """Carry out the commands that arrived together, and answer them with one map."""
        changed = False
        for command in commands:
            changed |= self._act(player.tank, command, now)
        if changed:
            self._answer(player, now)

    def _act(self, tank: Tank, command: Command, now: float) -> bool:
        verb, direction = command
        if direction is not None:
            if verb is Verb.GO:
                return self.world.go(tank, direction, now)
            return self.world.aim(tank, direction)
        if verb is Verb.FIRE:
            return self.world.fire(tank, now)
        if verb is Verb.START:
            self.match.start_wanted = True
        return False

    def _answer(self, player: Player, now: float) -> None:
        if now >= player.next_prompt_map_at:
            player.next_prompt_map_at = now + PROMPT_MAP_SECONDS
            self._send_map(player)

    # Time

    @property
    def deadline(self) -> float:
        """When `advance` next has work."""
        return min(self._ticks.next, self._frames.next, self.world.next_step_at)

    def advance(self, now: float) -> None:
        if now >= self.world.next_step_at:
            for tank in self.world.take_waiting_steps(now):
                if player := self.players.get(tank):
                    self._answer(player, now)
        if self._ticks.beat(now):
            for event in self.match.tick(now):
                self._report(event)
            if self.bots:
                self._let_bots_play(now)
        if self._frames.beat(now):
            self._broadcast()

    def _let_bots_play(self, now: float) -> None:
        world = self.world
        tanks, shots = world.living(), list(world.shots.values())
        # All decide on the same world, so that none gains by its place in the list.
        orders = [
            (tank, bot.think(world.terrain, tank, tanks, shots, now))
            for tank, bot in self.bots.items()
            if tank.health
        ]
        for tank, commands in orders:
            for command in commands:
                self._act(tank, command, now)

    def _report(self, event: Event) -> None:
        if isinstance(event, DrainBegan):
            log.info("room %d: every tank now loses health", self.number)
        elif event == PhaseBegan(Phase.RESULT):
            winner = self.match.winner
            outcome = f"winner {name_of(winner)}" if winner else "draw"
            log.info("room %d: result, %s", self.number, outcome)
        elif isinstance(event, PhaseBegan):
            log.info("room %d: %s", self.number, event.phase.value)

    # Maps

    def frame(self) -> bytes:
        world = self.world
        if self._frame_version != world.version:
            self._frame = self._terrain + encode_objects(world.tanks.values(), world.shots)
            self._frame_version = world.version
        return self._frame

    def _send_map(self, player: Player) -> None:
        # A client that is behind skips to a newer map; the one it has begun is always finished.
        if not player.link.backlog:
            player.link.send(self.frame())

    def _broadcast(self) -> None:
        # A still world goes out every other beat: simple clients read no key until a map comes.
        self._rested = self._broadcast_version == self.world.version and not self._rested
        if self._rested:
            return
        self._broadcast_version = self.world.version
        for player in self.players.values():
            self._send_map(player)
