"""Every room of a server: who goes where, and when each room next needs to run."""

from __future__ import annotations

import itertools
import logging
from functools import partial
from random import Random

from net.timers import Timer, Timers
from protocol import Command
from tanks.bot import Level
from tanks.match import Phase
from tanks.room import Options, Player, Room, name_of

log = logging.getLogger(__name__)


class Lobby:
    def __init__(self, options: Options, timers: Timers, rng: Random) -> None:
        self.options = options
        self.rooms: dict[Room, Timer] = {}
        self.seats = min(options.room_size, len(options.arena.reachable) - options.bots)
        self._timers = timers
        self._rng = rng
        self._numbers = itertools.count(1)
        self._with_space: dict[Room, None] = {}

    def admit(self, player: Player, now: float) -> None:
        self._seat(player, self._fullest() or self._open_room(now), now)

    def dismiss(self, player: Player) -> None:
        room = player.room
        if room is None:
            return
        room.remove(player)
        self._with_space[room] = None
        if not room.players:
            self._close_room(room)

    def obey(self, player: Player, commands: list[Command], now: float) -> None:
        room = player.room
        if room is None:
            return
        try:
            room.obey(player, commands, now)
        except Exception:
            self._abandon(room)
        else:
            self.rooms[room].set(room.deadline)

    def _fullest(self, but: Room | None = None) -> Room | None:
        others = (room for room in self._with_space if room is not but)
        return max(others, key=lambda room: len(room.players), default=None)

    def _seat(self, player: Player, room: Room, now: float) -> None:
        log.info("room %d: %s joined", room.number, name_of(player.tank))
        room.add(player, now)
        if len(room.players) >= self.seats:
            del self._with_space[room]

    def _open_room(self, now: float) -> Room:
        room = Room(next(self._numbers), self.options, self._rng, now)
        for _ in range(self.options.bots):
            room.add_bot(Level.NORMAL, now)
        self.rooms[room] = self._timers.at(room.deadline, partial(self._run, room))
        self._with_space[room] = None
        return room

    def _close_room(self, room: Room) -> None:
        self.rooms.pop(room).cancel()
        self._with_space.pop(room, None)

    def _run(self, room: Room, now: float) -> None:
        try:
            room.advance(now)
        except Exception:
            self._abandon(room)
            return
        self.rooms[room].set(room.deadline)
        if len(room.players) == 1 and room.match.phase is Phase.WARMUP:
            self._find_company(room, now)

    def _find_company(self, room: Room, now: float) -> None:
        if other := self._fullest(but=room):
            (player,) = room.players.values()
            other.match.start_wanted |= room.match.start_wanted
            self.dismiss(player)
            self._seat(player, other, now)

    def _abandon(self, room: Room) -> None:
        """A fault in one room's code ends that room and no other."""
        log.exception("room %d: closed by an internal error", room.number)
        self._close_room(room)
        for player in room.players.values():
            player.room = None
            player.link.send(b"this room was closed by an error in the server\n")
            player.link.close("its room failed")
