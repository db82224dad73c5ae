"""Does the client cope with every legal map, however it arrives?"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import protocol
from lab.client.command_cases import gather
from lab.client.pictures import frame_of, picture_of, terrain_of
from lab.client.stage import YARD, Baseline, Guest, Stage
from lab.results import Outcome, Suite, Untested, Verdict, differs, failed, passed
from lab.spec import Sentence
from protocol import Snapshot
from world import Cell, Direction, Tank, Terrain

suite: Suite[Stage] = Suite("client")

_ONE_RECV = "one recv() is taken for one message; keep a buffer and cut it at $"
_SMALL_BUFFER = "a fixed buffer or array is too small; size it from N and M"
#: No row is one of the yard's, which a slow client may still be drawing.
_PLAIN = terrain_of(*["RRRRRRGRRRRR"] * 5, "RRGGSSOOXXRG", *["RRRRRRGRRRRR"] * 2)


def _scene(
    guest: Guest, terrain: Terrain = _PLAIN, cell: Cell = (1, 1), health: int = 75
) -> Snapshot:
    tanks = [
        Tank(*guest.connection.peer, cell, Direction.RIGHT, Direction.DOWN, health),
        Tank(
            "10.0.0.1",
            33780,
            (terrain.width - 1, terrain.height - 1),
            Direction.LEFT,
            Direction.LEFT,
            100,
        ),
    ]
    return Snapshot(terrain, tanks, [(terrain.width - 2, 0)])


def _other(guest: Guest) -> bytes:
    """Shown between tries, so that a client that redraws only changes has to draw again."""
    return frame_of(_scene(guest, terrain_of(*["GRRRRRRRRRRR"] * 8), (3, 3), 50))


def _baseline(stage: Stage, guest: Guest) -> Baseline:
    """What the client prints for the plain map, if it prints the same each time and only then."""
    idle: set[str] = set()

    def drawn(frame: bytes) -> set[str]:
        stage.shown_after([frame], lambda lines: lines - idle)
        stage.bench.pause(0.1)  # for the rest of the picture
        return stage.shown()

    if stage.baseline is None:
        drawn(_other(guest))
        stage.bench.pause(0.2)
        stage.shown_after([])
        stage.bench.pause(0.2)  # a client may redraw only a few times a second
        idle = stage.shown()
        plain = drawn(frame_of(_scene(guest))) - idle
        other = drawn(_other(guest)) if plain else set()
        plain &= drawn(frame_of(_scene(guest))) if plain else set()
        # A heading is printed for a stale or garbled map too, so it counts only as a last resort.
        stage.baseline = Baseline(plain - other or plain, other - plain or other, idle)
        stage.learned["its output can be compared"] = "yes" if plain else "no"
    return stage.baseline


def _shows(
    stage: Stage, guest: Guest, writes: Sequence[bytes], sign: Callable[[set[str]], object]
) -> bool:
    """Whether the client prints this sign of the map, in either of two tries."""
    baseline = _baseline(stage, guest)
    if not baseline.plain:
        stage.shown_after(writes)
        return True
    for _ in range(2):
        stage.shown_after([_other(guest)], (baseline.other | baseline.idle).issubset)
        if sign(stage.shown_after(writes, sign)) or not guest.is_open:
            return True
    return False


def _not_shown(stage: Stage, verdict: Outcome) -> Outcome:
    if stage.program:
        verdict.output = "\n".join(stage.program.lines()[-4:])
    verdict.exchanges = stage.bench.journal
    outcome = _carries_on(stage, verdict)
    return verdict if outcome.verdict is Verdict.PASS else outcome


def _carries_on(stage: Stage, verdict: Outcome) -> Outcome:
    """After awkward input: is it alive, connected, and still reading its keys?"""
    journal = stage.bench.journal
    deaf = not stage.has_died(suspicious=False) and stage.answers_a_key() is False
    if stage.has_died(suspicious=False):
        if stage.program and stage.program.killed_by:
            return verdict  # the runner reports the crash
        outcome = stage.post_mortem("")
        return replace(verdict, summary=outcome.summary, output=outcome.output)
    if deaf:
        outcome = replace(verdict, summary="it stopped reacting to keys", exchanges=journal)
        stage.take_down("it hung", outcome)
        return outcome
    return passed()


def _spelling_case(
    name: str,
    title: str,
    sentence: Sentence,
    vary: Callable[[bytes], Sequence[bytes]],
    cause: str,
    legal: bool = True,
    behind_another: bool = False,
) -> None:
    """The same map as the baseline, in other bytes."""

    @suite.case(name, title, sentence)
    def _(stage: Stage) -> Outcome:
        gather(stage)
        guest = stage.ready()
        plain = _baseline(stage, guest).plain
        verdict = (failed if legal else differs)(
            "it did not show the map", "the same picture as for the plain map", cause
        )
        writes = vary(_other(guest) * behind_another + frame_of(_scene(guest)))
        if not _shows(stage, guest, writes, plain.intersection):
            return _not_shown(stage, verdict)
        outcome = _carries_on(stage, verdict)
        if not plain and outcome.verdict is Verdict.PASS:
            raise Untested("it carried on, but only eyes can tell if it showed the map")
        return outcome


def _packed(frame: bytes) -> bytes:
    spaced = protocol.encode_terrain(_PLAIN)
    return frame.replace(spaced, b"^M 12 8 " + _PLAIN.cells)


_spelling_case(
    "split",
    "Takes a map that arrives in parts",
    Sentence.TCP,
    lambda m: [m[:4], m[4:100], m[100:-9], m[-9:]],
    _ONE_RECV,
)
_spelling_case(
    "merged",
    "Takes two commands that arrive together",
    Sentence.TCP,
    lambda m: [m],
    _ONE_RECV,
    behind_another=True,
)
_spelling_case(
    "text-between",
    "Skips text between maps",
    Sentence.OTHER_TEXT,
    lambda m: [b"debug: tick 7\n" + m + b"\r\n"],
    "buf[0] is expected to be ^; search for it",
)
_spelling_case(
    "nul-between",
    "Skips NUL bytes between maps",
    Sentence.OTHER_TEXT,
    lambda m: [bytes(40) + m + bytes(40)],
    "strchr() stops at the first NUL; use memchr()",
)
_spelling_case(
    "long-text",
    "Skips 5 KB of debug text",
    Sentence.OTHER_TEXT,
    lambda m: [b"debug: tick 7\n" * 360, m],
    "text before ^ is kept until the buffer is full",
)
_spelling_case(
    "whitespace",
    "Takes tabs and newlines as separators",
    Sentence.WHITESPACE,
    lambda m: [m.replace(b" R", b"\tR").replace(b" O T", b"\nO\rT")],
    "only ' ' is skipped",
)
_spelling_case(
    "many-spaces",
    "Takes a run of spaces as one",
    Sentence.RUNS,
    lambda m: [m.replace(b" ", b"  ")],
    "cells are read at a fixed stride",
)
_spelling_case(
    "map-underscore",
    "Takes ^M_12 8 ...",
    Sentence.EXAMPLE,
    lambda m: [m.replace(b"^M ", b"^M_")],
    "some servers write it so",
    legal=False,
)
_spelling_case(
    "map-packed",
    "Takes cells with no spaces",
    Sentence.CELLS,
    lambda m: [_packed(m)],
    "some servers write them so",
    legal=False,
)
_spelling_case(
    "health-percent",
    "Takes health written as 75%",
    Sentence.HEALTH,
    lambda m: [m.replace(b" 75 ", b" 75% ")],
    "some servers write it so",
    legal=False,
)
_spelling_case(
    "unknown-command",
    "Skips an unknown command",
    Sentence.ANY_SERVER,
    lambda m: [b"^W 1$", m],
    "some servers add commands",
    legal=False,
)


def _content_case(
    name: str, title: str, sentence: Sentence, make: Callable[[Guest], bytes], cause: str
) -> None:
    @suite.case(name, title, sentence)
    def _(stage: Stage) -> Outcome:
        gather(stage)
        guest = stage.ready()
        frame, idle = make(guest), _baseline(stage, guest).idle
        verdict = failed("it did not show the map", "it shows the map and carries on", cause)
        if not _shows(stage, guest, [frame], lambda lines: lines - idle):
            return _not_shown(stage, verdict)
        _dwell_on(stage, guest, frame)
        return _carries_on(stage, verdict)


def _dwell_on(stage: Stage, guest: Guest, frame: bytes) -> None:
    stage.backdrop = frame
    guest.send(frame)
    stage.bench.pause(0.3)


def _crowd(guest: Guest) -> bytes:
    terrain, tanks, _ = _scene(guest)
    tanks += [Tank("10.0.0.2", 40000 + n, (n % 12, 2 + n // 12), health=100) for n in range(18)]
    return frame_of(Snapshot(terrain, tanks, [(n % 12, 4 + n // 12) for n in range(36)]))


_content_case(
    "big-map",
    "Takes a 64×48 map",
    Sentence.GRID,
    lambda g: frame_of(_scene(g, terrain_of(*["RG" * 32] * 48))),
    _SMALL_BUFFER,
)
_content_case(
    "tall-map",
    "Takes a map taller than wide",
    Sentence.SIZE,
    lambda g: frame_of(_scene(g, terrain_of(*["RRG"] * 24))),
    "width and height are swapped",
)


@suite.case("no-objects", "Takes a map with no objects", Sentence.OBJECTS)
def _(stage: Stage) -> Outcome:
    gather(stage)
    _dwell_on(stage, stage.ready(), frame_of(Snapshot(YARD, [], [])))
    program, expected = stage.program, "it shows the map and carries on"
    if program and stage.has_died(suspicious=False) and not (program.running or program.ended_well):
        cause = "a NULL from strtok(), or its own tank is assumed to be there"
        return _carries_on(stage, failed("", expected, cause))
    return _carries_on(stage, differs("", expected, "it may take a missing tank for game over"))


_content_case(
    "many-objects", "Takes 20 tanks and 36 shots", Sentence.OBJECTS, _crowd, _SMALL_BUFFER
)


@suite.case("silence", "Reads keys while no map comes", Sentence.SHOWS_WORLD)
def _(stage: Stage) -> Outcome:
    gather(stage)
    if stage.answers_a_key() is None:
        raise Untested("no key is known to work")
    guest = stage.ready()
    stage.shown_after([])
    # Twice, since the first key may be read by a loop that has not blocked yet.
    for action in (stage.steering() * 2)[:2]:
        guest.messages.clear()
        stage.press(stage.working[action])
        if not stage.bench.wait(lambda: guest.messages, 1.0):
            cause = "a blocking recv() comes before the keyboard; use select() on both"
            return differs("keys wait for the next map", "a command at once", cause)
    return passed()


def _picture_case(
    name: str,
    title: str,
    sentence: Sentence,
    make: Callable[[Guest], Snapshot],
    question: str,
    cause: str,
) -> None:
    @suite.case(name, title, sentence)
    def _(stage: Stage) -> Outcome:
        snapshot = make(stage.ready())
        stage.backdrop, picture = frame_of(snapshot), picture_of(snapshot, snapshot.tanks[0])
        stage.bench.note("lab", True, stage.backdrop)
        stage.bench.pause(0.3)
        answer = stage.operator.ask(stage, picture, question)
        if answer is None:
            outcome = Outcome(Verdict.UNTESTED, f"only eyes can judge: {question}")
        else:
            outcome = (
                passed("confirmed by eye")
                if answer
                else failed("its picture differs", question, cause)
            )
        return replace(outcome, picture=picture)


_picture_case(
    "picture",
    "Draws the map the right way round",
    Sentence.ORIGIN,
    lambda g: _scene(
        g, terrain_of("XXXRRRRRRR", "XRRRRRGGRR", "RRRRRRGGRR", "RRSSRRRRRR", "RRSSRORRRR")
    ),
    "is the wall in the top left corner, and the grass to the right?",
    "x and y, or width and height, are swapped",
)
_picture_case(
    "picture-terrain-o",
    "Tells terrain O from object O",
    Sentence.CELLS,
    lambda g: _scene(g, terrain_of("RRRRRRRR", "RRRRRRRR", "OSOSOSOS", "RRRRRRRR")),
    "does the third row alternate obstacle and swamp, with one shot in all?",
    'the objects are found by searching for "O S"; count N×M cells instead',
)
_picture_case(
    "picture-own-tank",
    "Shows which tank is the player's, and its health",
    Sentence.SHOWS_WORLD,
    lambda g: _scene(g, cell=(7, 2), health=40),
    "is your tank the upper one, with health 40?",
    "compare with getsockname()'s address and ntohs(port)",
)
_picture_case(
    "picture-shot",
    "Follows the server on where a shot is",
    Sentence.SERVER_WINS,
    lambda g: _scene(g)._replace(shots=[(3, 1)]),
    "does the one shot stay beside your tank, as the server says?",
    "its own prediction is never corrected",
)
