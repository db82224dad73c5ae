"""The game without sockets or sleeping: worlds drawn as text, and a clock that the test turns."""

from random import Random

import protocol
from net.timers import Timers
from protocol import Framer, Kind, MapParser
from tanks import mapfile
from tanks.lobby import Lobby
from tanks.room import Options, Player
from world import Direction, Tank, World

UP, DOWN, LEFT, RIGHT = Direction


def arena(*rows):
    return mapfile.parse("\n".join(rows))


def world_of(*rows, seed=1):
    return World(arena(*rows), Random(seed))


def put(world, cell, facing=RIGHT, health=100):
    tank = Tank("10.0.0.1", 1000 + world.version)
    world.place(tank, cell, facing)
    tank.health = health
    return tank


class Wire:
    """Stands in for a connection, and keeps what was sent and when."""

    def __init__(self, rig):
        self.rig = rig
        self.backlog = b""
        self.sent = []
        self.closed = None

    def send(self, data):
        self.sent.append((self.rig.now, data))

    def close(self, reason):
        self.closed = reason

    def frames(self):
        pieces = Framer(protocol.SERVER_FRAME_LIMIT).feed(b"".join(data for _, data in self.sent))
        return [body for kind, body in pieces if kind is Kind.FRAME]

    def last_map(self):
        return MapParser().parse([f for f in self.frames() if protocol.is_map(f)][-1])


class Rig:
    """A whole lobby on a make-believe clock."""

    def __init__(self, *rows, seed=1, **options):
        self.now = 0.0
        self.timers = Timers()
        ground = arena(*rows) if rows else mapfile.built_in("crossroads")
        self.lobby = Lobby(Options(ground, **options), self.timers, Random(seed))
        self._ports = iter(range(5000, 65536))

    def join(self):
        player = Player(Wire(self), Tank("10.0.0.1", next(self._ports)))
        self.lobby.admit(player, self.now)
        return player

    def say(self, player, *commands):
        parsed = [protocol.parse_command(command.encode()) for command in commands]
        self.lobby.obey(player, parsed, self.now)

    def wait(self, seconds):
        end = self.now + seconds
        while (deadline := self.timers.next_deadline()) <= end:
            self.now = max(self.now, deadline)
            self.timers.fire_next(self.now)
        self.now = end

    def wait_for(self, room, phase):
        for _ in range(6000):
            if room.match.phase is phase:
                return
            self.wait(0.05)
        raise AssertionError(f"{phase} never came")
