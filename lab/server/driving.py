"""Steering the lab's tanks on a server whose speeds and habits are not known in advance."""

from __future__ import annotations

import contextlib
import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial

from lab.results import Untested
from lab.server.seat import Seat
from lab.server.table import SLOWNESS, Table
from net.loop import clock
from world import ROAD, Cell, Direction, distance, heading

Goal = Callable[[Seat, Cell], bool]

MOST_CELLS_SEARCHED = 5000
REPEAT_SECONDS = 0.03
#: A drive may take this long, unless the check has no time limit.
LONGEST_DRIVE = 5.0
#: A drive is given up after this many `G`s in a row that did not lead where they should.
MOST_MISSES = 4


def _moves(table: Table, seat: Seat, cell: Cell) -> Iterator[tuple[Direction, Cell, int]]:
    """Where one `G` leads, and how many road steps that takes."""
    for way in Direction:
        at, cost = cell, 0
        while table.is_free(seat, ahead := way.beyond(at)):
            at, cost = ahead, cost + SLOWNESS.get(seat.terrain.at(ahead), 1)
            if not table.rolls:
                break
        if cost:
            yield way, at, cost


def route(table: Table, seat: Seat, goal: Goal) -> tuple[float, Direction | None]:
    """The cost of the cheapest way to a cell that meets the goal, and its first move."""
    ways = list(Direction)
    frontier = [(0, seat.tank.cell, -1)]
    seen: set[Cell] = set()
    while frontier and len(seen) < MOST_CELLS_SEARCHED:
        cost, cell, first = heapq.heappop(frontier)
        if cell in seen:
            continue
        if goal(seat, cell):
            return cost, ways[first] if cost else None
        seen.add(cell)
        for way, there, more in _moves(table, seat, cell):
            heapq.heappush(frontier, (cost + more, there, first if cost else ways.index(way)))
    return math.inf, None


def drive(table: Table, seats: list[Seat], goal: Goal, what: str) -> None:
    """Drive these tanks, all at once, until each meets the goal."""
    cost = route(table, seats[0], goal)[0] / len(seats)
    if math.isinf(cost):
        raise Untested(f"no tank can get to {what}")
    if cost * table.pace > LONGEST_DRIVE and table.bench.deadline < math.inf:
        raise Untested(f"{what} is too far away; run it alone with --case, or all with --slow")
    give_up_at = clock() + 3 + cost * (table.pace + table.latency) * 4
    # What each tank looked like when its last `G` went out, and until when that may take.
    pending: dict[Seat, tuple[Cell, Direction, float]] = {}
    astray = f"the tanks did not drive as the map suggests, so none got to {what}"
    # Where its last `G` should lead, and how many in a row have not.
    aims: dict[Seat, tuple[Direction | None, int]] = dict.fromkeys(seats, (None, 0))
    while clock() < give_up_at:
        arrived = 0
        for seat in seats:
            tank = seat.tank
            cell, hull, due = pending.get(seat, (tank.cell, tank.hull, 0.0))
            if tank.cell == cell and clock() < due:
                if tank.hull is not hull:  # on some servers the first G only turns
                    pending[seat] = cell, tank.hull, min(due, clock() + table.pace)
            elif goal(seat, tank.cell) and (not table.rolls or clock() >= table.rested_at(seat)):
                arrived += 1
            elif clock() >= table.rested_at(seat) and (way := route(table, seat, goal)[1]):
                aim, misses = aims[seat]
                misses = 0 if heading(cell, tank.cell) is aim else misses + 1
                if misses == MOST_MISSES:
                    raise Untested(astray)
                aims[seat] = way, misses
                seat.send(table.go(table.letter(way)))
                wait = table.patience + table.step_seconds(seat, way.beyond(tank.cell))
                pending[seat] = tank.cell, tank.hull, clock() + wait
        if arrived == len(seats):
            return
        table.pause(0.005)
    raise Untested(astray)


def nearest_to(table: Table, goal: Goal, what: str) -> Seat:
    """Drive whichever tank is closer."""
    learn_pace(table)
    seat = min(table.players, key=lambda each: route(table, each, goal)[0])
    drive(table, [seat], goal, what)
    return seat


def side_by_side(table: Table) -> tuple[Seat, Seat, Direction]:
    """Bring the two tanks together. Returns them, and the way from the first to the second."""
    learn_pace(table)
    if len(table.players) < 2:
        raise Untested("only one of the lab's players has a tank")
    first, second = table.players

    def adjacent(seat: Seat, cell: Cell) -> bool:
        return distance(cell, (second if seat is first else first).tank.cell) <= 1

    drive(table, [first] if table.rolls else [first, second], adjacent, "the other tank")
    return first, second, heading(first.tank.cell, second.tank.cell) or first.tank.hull


def push(table: Table, seat: Seat, way: Direction, seconds: float) -> Cell | None:
    """One step as early as the server allows. Returns where the tank got to, if it moved."""
    start, hull, end = seat.tank.cell, seat.tank.hull, clock() + seconds
    while clock() < end:
        seat.send(table.go(table.letter(way)))
        # Repeating to a server that keeps every G would leave it a backlog to work off.
        wait = REPEAT_SECONDS if table.drops_early else end - clock()
        if (
            table.wait(partial(_reacted, table, seat, start, hull), wait)
            and seat.tank.cell != start
        ):
            return seat.tank.cell
        hull = seat.tank.hull
    return None


def _reacted(table: Table, seat: Seat, start: Cell, hull: Direction) -> bool:
    return seat.tank.cell != start or (table.turns_first and seat.tank.hull is not hull)


def step(
    table: Table, seat: Seat, way: Direction, letter: bytes = b"", tries: int = 2
) -> Cell | None:
    """One step from rest. A second `G` is sent if the first only turned, or was lost."""
    start, hull = seat.tank.cell, seat.tank.hull
    for _ in range(tries):
        table.rest(seat)
        turned = seat.tank.hull is not hull
        seat.send(table.go(letter or table.letter(way)))
        extra = table.step_seconds(seat, way.beyond(start)) - table.pace
        if table.wait(lambda: seat.tank.cell != start, table.patience + extra):
            table.turns_first |= turned
            return seat.tank.cell
    return None


def shuttle(table: Table, seat: Seat, way: Direction) -> float:
    """Seconds for there and back at full speed, whether a cell is paid for on entry or exit."""
    home, there = seat.tank.cell, way.beyond(seat.tank.cell)
    back = heading(there, home) or way
    slowest = table.patience + 1.5 * table.step_seconds(seat, there)
    # One `G` a step is tried first. A server may drop early ones on slow ground alone.
    known = table.drops_early
    for table.drops_early in (known, True):
        if seat.tank.cell == there:
            step(table, seat, back)
        if seat.tank.cell != home or step(table, seat, way) != there:
            break
        began = seat.steps[-1].at
        if push(table, seat, back, slowest) == home and push(table, seat, way, slowest) == there:
            return seat.steps[-1].at - began
    table.drops_early = known
    raise Untested("the tank did not drive back and forth as the map suggests")


def way_onto(table: Table, seat: Seat, cell: Cell, ground: int) -> Direction | None:
    """The way from a road cell to a free neighbour of this terrain."""
    if seat.terrain.at(cell) != ROAD:
        return None
    ways = (Direction.LEFT, Direction.RIGHT, Direction.UP, Direction.DOWN)
    fits = (w for w in ways if seat.terrain.at(w.beyond(cell)) == ground)
    return next((way for way in fits if table.is_free(seat, way.beyond(cell))), None)


def learn_pace(table: Table) -> None:
    """Find out whether one `G` keeps a tank rolling, and how long a step on road takes."""
    table.ready()
    if table.pace_known:
        return
    seat = table.readiest()
    table.rest(seat)

    def run_length(way: Direction) -> int:
        cells = (way.beyond(seat.tank.cell, n) for n in range(1, 5))
        return next((n for n, cell in enumerate(cells) if not table.is_free(seat, cell)), 4)

    for way in sorted(Direction, key=run_length, reverse=True):
        if not (first := step(table, seat, way)):
            break
        origin = seat.steps[-1].origin
        ahead = (heading(origin, first) or way).beyond(first)
        seconds = max(table.step_seconds(seat, cell) for cell in (first, ahead)) + table.patience
        table.rolls = table.wait(partial(_has_left, seat, first), seconds)
        if table.rolls:
            break
        if table.is_free(seat, ahead):  # or else the stop proves nothing
            # The way back shows whether a first G only turns.
            step(table, seat, heading(first, origin) or seat.tank.hull)
            break
    table.learned["one G"] = "keeps the tank rolling" if table.rolls else "is one step"
    if table.rolls and len(seat.steps) > 1:
        table.pace = _time_the_roll(table, seat)
    elif not _time_the_road(table, seat):
        table.pace_known = True
        return
    table.pace_known = True
    table.learned["a step on road"] = f"{table.pace * 1000:.0f} ms"


def _has_left(seat: Seat, cell: Cell) -> bool:
    return seat.tank.cell != cell


def _time_the_roll(table: Table, seat: Seat) -> float:
    """The longer of two steps, since two maps that are read together look like no time at all."""
    steps = list(seat.steps)[-2:]
    if table.wait(partial(_has_left, seat, seat.tank.cell), table.patience):
        steps.append(seat.steps[-1])
    return max(
        (later.at - earlier.at) / SLOWNESS.get(seat.terrain.at(earlier.cell), 1)
        for earlier, later in itertools.pairwise(steps)
    )


def _time_the_road(table: Table, seat: Seat) -> bool:
    if way := way_onto(table, seat, seat.tank.cell, ROAD):
        with contextlib.suppress(Untested):
            table.pace = shuttle(table, seat, way) / 2
            return True
    return False
