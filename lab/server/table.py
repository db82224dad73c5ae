"""Two players seated on the server under test, and what has been learned of its ways."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

import protocol
from lab.bench import Unreachable
from lab.mock_directory import MockDirectory
from lab.results import Disturbed, Untested, passed
from lab.server.seat import Seat
from lab.spec import Sentence
from lab.subject import Listening, Target
from net.loop import Loop, clock
from world import GRASS, ROAD, SWAMP, Cell, Direction, heading

T = TypeVar("T")
#: Given a direction's letter, the writes that should make a tank go that way.
Spelling = Callable[[bytes], Sequence[bytes]]

SLOWNESS = {ROAD: 1, GRASS: 2, SWAMP: 5}
#: The forms of `G` to try, by the separator in them.
FORMS = {b"_": "^G_U$", b" ": "^G U$", b"": "^GU$"}
#: Long enough for a countdown before the first round.
FIRST_MOVE_SECONDS = 7.0
#: More for a server that has said nothing yet: its lobby may wait ten seconds for latecomers.
LOBBY_SECONDS = 6.0


class Table(Listening):
    duty = Sentence.LAST_TANK
    default_port = protocol.GAME_PORT

    def __init__(self, loop: Loop, target: Target) -> None:
        super().__init__(loop, target)
        self.seats: list[Seat] = []
        #: Everyone who has had a seat, for the cases that judge all that was seen.
        self.everyone: list[Seat] = []
        self.directory: MockDirectory | None = None
        #: What stands between `G` and its direction, and after a lone `S`, `F` or `E`.
        self.separator: bytes | None = None
        self.padding = b""
        self.down = b"B"
        #: Seconds from a `G` to the map that shows it, and for one step on road.
        self.latency = 0.1
        self.pace = 0.2
        self.rolls = False
        self.turns_first = self.drops_early = False
        #: Since the players last sat down, one has left or lost. A server may end then.
        self.game_over = False
        self.pace_known = False
        self.has_turret: bool | None = None
        #: The most players that have had a tank at once.
        self.most_seated = 0
        #: Why no case that needs a moving tank can run.
        self.stuck = ""
        self._upsets = 0
        self._watched: list[Seat] = []

    def begin(self) -> None:
        if self.target.command and "{directory_port}" in self.target.command:
            self.directory = MockDirectory(self.bench)
            host, port = self.directory.address
            self.placeholders = {"directory_host": host, "directory_port": port}
        self.add_seat()

    def close(self) -> None:
        self.clear()
        super().close()

    def finish(self) -> None:
        super().finish()
        if self.directory:
            self.directory.listener.close()

    def has_died(self, suspicious: bool) -> bool:
        died = super().has_died(suspicious)
        if died and self.game_over and (self.program is None or self.program.ended_well):
            self.take_down("it ended when its game did", passed())
            return False
        return died

    def clear(self) -> None:
        self.game_over |= bool(self.seats)
        for seat in self.seats:
            seat.close()
        self.seats = []

    def all_hung_up(self) -> bool:
        return not any(seat.is_open for seat in self.seats)

    # Speaking its dialect

    def letter(self, way: Direction) -> bytes:
        return self.down if way is Direction.DOWN else way.letter.encode()

    def go(self, letter: bytes, verb: bytes = b"G") -> bytes:
        return b"^" + verb + (b"_" if self.separator is None else self.separator) + letter + b"$"

    def bare(self, verb: bytes) -> bytes:
        return b"^" + verb + self.padding + b"$"

    # Getting to play

    def add_seat(self) -> Seat:
        name = "ABCDEFGH"[len(self.seats)]
        seat = Seat(
            self.bench,
            self.connect(),
            name,
            self.evidence,
            lambda: {seat.identity.owner for seat in self.seats},
        )
        # If the server hangs up first, answering with a reset spares its port the TIME_WAIT
        # that would keep one without SO_REUSEADDR from starting again.
        seat.close_abruptly(True)
        self.seats.append(seat)
        self.everyone.append(seat)
        return seat

    @property
    def players(self) -> list[Seat]:
        return [seat for seat in self.seats[:2] if seat.alive]

    def ready(self) -> None:
        """Have tanks that obey `G`, or raise Untested."""
        if self.stuck or self.gone:
            raise Untested(self.stuck or self.gone)
        if len(self.players) < max(self.most_seated, 1):
            self._sit_down_or_start_over()
        self._upsets = sum(seat.upsets for seat in self.players)
        self._watched = self.players

    def _sit_down_or_start_over(self) -> None:
        first_time = "start" not in self.learned
        if not first_time and self.seats:
            self.clear()
            self.bench.pause(0.15)
        try:
            if self.sit_down():
                return
        except Unreachable:
            if first_time or not self.program or self.program.killed_by:
                raise
        if not first_time and self.program and not self.program.killed_by:
            self.close()  # it may serve one game and no more
            if self.sit_down():
                return
        if not first_time:
            self.stuck = "it started no new game for new players; with --run it is restarted"
        elif not any(seat.snapshot for seat in self.seats):
            self.stuck = "it sent no map that can be read"
        elif not self.players:
            self.stuck = "no tank in its maps is ours"
        else:
            self.stuck = "no form of G moved a tank"
        raise Untested(self.stuck)

    def sit_down(self) -> bool:
        """Connect, start in whatever way this server needs, and get a tank to move."""
        first_time = "start" not in self.learned
        try:
            if not self.seats:
                self.add_seat()
            meaning = self._send_start(first_time)
        except Unreachable:
            if not self.seats:
                raise
            meaning = "it takes only one connection"
        self.learned.setdefault("start", meaning)
        self.most_seated = max(self.most_seated, len(self.players))
        playing = bool(self.players) and self._find_form()
        self.game_over &= not playing
        return playing

    def _send_start(self, learning: bool) -> str:
        wait, first = self.bench.wait, self.seats[0]
        moment = 0.35 if learning else 0.0
        wait(lambda: first.alive, moment)
        second = self.seats[1] if len(self.seats) > 1 else self.add_seat()

        def both() -> bool:
            return first.alive and second.alive

        def over() -> bool:
            return both() or self.all_hung_up()

        # A server that accepts once a tick must have both before an S starts its game.
        early = wait(both, 2 * moment)
        first.send(self.bare(b"S"))
        alone = wait(lambda: first.alive, moment)
        for_all = alone and wait(both, moment / 2)
        second.send(self.bare(b"S"))
        if early:
            return "a tank comes with the connection, before any S"
        if wait(over, 2.0):
            if for_all:
                return "one S starts the game for everyone connected"
            return "S gives its sender a tank" if alone else "play begins once everyone has sent S"
        if learning and not first.frames:
            # It may want the space of `^L $`, more players, or time.
            for seat in self.seats:
                seat.send(b"^S $")
            if wait(lambda: first.frames, 1.0):
                self.padding = b" "
                wait(over, 1.0)
                return "it needs ^S $, with a space"
            for _ in range(2):
                self.add_seat().send(b"^S$")
        wait(over, 3.0 if learning else 1.5)
        if learning and not any(seat.frames or seat.bytes_received > 200 for seat in self.seats):
            wait(over, LOBBY_SECONDS)
        for seat in self.seats:
            seat.note_if_frameless()
        return "play begins after a wait, or with more players" if both() else "unknown"

    def _find_form(self) -> bool:
        known = self.separator
        give_up_at = clock() + FIRST_MOVE_SECONDS
        patience = 0.4
        for attempt in itertools.count():
            if clock() > give_up_at or not self.players:
                break
            self._watched = []
            self.separator = list(FORMS)[attempt % len(FORMS)] if known is None else known
            if self.obeys(patience=patience):
                # A slow answer to the last form could be taken for a quick one to this.
                if known is not None or self.obeys(patience=patience + 1):
                    self.learned["go"] = FORMS[self.separator]
                    return True
                patience = 1.0
            elif attempt >= 5:
                patience = 0.8
        self.separator = known
        return False

    # Experiments

    def wait(self, condition: Callable[[], T], seconds: float) -> T:
        """Like the bench's, but a new round or a lost connection spoils the experiment."""

        def checked() -> T:
            if not all(seat.is_open for seat in self._watched):
                raise Disturbed("it closed the connection")
            if self._watched and sum(seat.upsets for seat in self._watched) != self._upsets:
                raise Disturbed("a tank jumped or vanished")
            return condition()

        return self.bench.wait(checked, seconds)

    def pause(self, seconds: float) -> None:
        self.wait(lambda: False, seconds)

    @property
    def patience(self) -> float:
        return max(2 * self.latency + 0.15, 1.5 * self.pace + 0.1)

    def step_seconds(self, seat: Seat, cell: Cell) -> float:
        return self.pace * SLOWNESS.get(seat.terrain.at(cell), 1)

    def rested_at(self, seat: Seat) -> float:
        """When the tank should be ready for its next step."""
        if not seat.steps:
            return 0.0
        last = seat.steps[-1]
        ready_at = last.at + self.step_seconds(seat, last.cell) * (1.6 if self.rolls else 1)
        way = heading(last.origin, last.cell)
        if self.rolls and way and self.is_free(seat, ahead := way.beyond(last.cell)):
            # With nothing in its way, the next step is more likely late than not coming.
            return ready_at + self.step_seconds(seat, ahead) + 0.5
        return ready_at

    def rest(self, seat: Seat) -> None:
        self.wait(lambda: clock() >= self.rested_at(seat), 4.0)

    def is_free(self, seat: Seat, cell: Cell) -> bool:
        tanks = seat.snapshot.tanks if seat.snapshot else []
        others = (tank for tank in tanks if tank is not seat.mine)
        return seat.terrain.at(cell) not in b"XO" and all(tank.cell != cell for tank in others)

    def fresh_way(self, seat: Seat) -> Direction:
        """A direction in which a `G` must show: not straight on, and onto road if possible."""
        tank = seat.tank

        def merit(way: Direction) -> tuple[bool, ...]:
            ahead = way.beyond(tank.cell)
            free, road = self.is_free(seat, ahead), seat.terrain.at(ahead) == ROAD
            # One letter that the server mistakes must not pass for a server that has hung.
            return way is not seat.ignored, free, way is not Direction.DOWN, road

        return max((way for way in Direction if way is not tank.hull), key=merit)

    def readiest(self) -> Seat:
        if not self.players:
            raise Disturbed("no tank was left")
        return min(self.players, key=self.rested_at)

    def obeys(
        self, spelling: Spelling | None = None, seat: Seat | None = None, patience: float = 0.0
    ) -> bool:
        """Whether these bytes turn or move a tank."""
        player = seat or self.readiest()
        if not self.rolls:
            self.rest(player)
        before, way = player.tank, self.fresh_way(player)
        letter = self.letter(way)
        player.send(*(spelling(letter) if spelling else [self.go(letter)]))

        def reacted() -> bool:
            tank = player.mine or before
            return tank.hull is not before.hull or heading(before.cell, tank.cell) is way

        # Where a swamp is paid for before entering it, the answer comes later.
        extra = self.step_seconds(player, way.beyond(before.cell)) - self.pace
        sent_at = clock()
        obeyed = self.wait(reacted, (patience or self.patience) + extra)
        player.ignored = None if obeyed else way
        if obeyed and "go" not in self.learned:
            self.latency = max(self.latency, clock() - sent_at - extra)
        return obeyed

    def still_obeys(self, seat: Seat | None = None) -> bool:
        return any(self.obeys(seat=seat, patience=self.patience * n) for n in (1, 1, 2))
