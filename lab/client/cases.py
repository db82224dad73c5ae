"""Does the client send what the specification says, and cope with every legal map?"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import protocol
from lab.client.keys import COMMANDS
from lab.client.pictures import frame_of, picture_of, terrain_of
from lab.client.stage import YARD, Guest, Stage
from lab.findings import Finding, Oddity
from lab.mock_directory import MockDirectory
from lab.program import Program, fill
from lab.results import Outcome, Suite, Untested, Verdict, absent, differs, failed, passed, spell
from lab.spec import Sentence
from protocol import Liberty, ListRequest, ProtocolError, Snapshot, Verb
from world import Cell, Direction, Tank, Terrain

suite: Suite[Stage] = Suite("client")

_ONE_RECV = "one recv() is taken for one message; keep a buffer and cut it at $"
_SMALL_BUFFER = "a fixed buffer or array is too small; size it from N and M"


# What it sends


def _watch_idle(stage: Stage) -> None:
    guest = stage.ready()
    if "plays by itself" not in stage.learned:
        stage.bench.pause(0.5)
        moves = any(m.command and m.command.direction for m in guest.messages)
        stage.learned["plays by itself"] = "yes" if moves and stage.program else "no"


def _judge_key(stage: Stage, action: str) -> Outcome:
    _watch_idle(stage)
    wanted = COMMANDS[action]
    if wanted in stage.spoken and (wanted is protocol.START or stage.acts_by_itself):
        return passed(f"it sends {spell(stage.spoken[wanted])}")
    heard = stage.elicit(action)
    if wanted in stage.spoken:
        return passed(f"it sends {spell(stage.spoken[wanted])}")
    key = stage.operator.keys.get(action) if stage.program else None
    if key is None and stage.guest and not stage.guest.is_open:
        stage.close()  # a guessed key may have been the one that quits
    if key is None:
        raise Untested(
            f"no key is known for {action}; give it with --keys"
            if stage.target.command
            else f"nobody pressed {action}"
        )
    expected = spell(protocol.encode_command(wanted, protocol.Dialect.UNDERSCORE))
    if heard:
        return failed(
            f"{key} sent {spell(heard[-1].raw)}", expected, "the wrong letter for this key"
        )
    if stage.guest and stage.guest.bytes_received and not stage.guest.frames:
        stage.guest.note_if_frameless(certain=True)
        raise Untested("it sends no whole command; see client.frames")
    cause = f"the key is wrong, or it reads whole lines: try {action}={key}+enter"
    return failed(f"{key} sent nothing", expected, cause)


def _key_case(name: str, action: str, title: str, sentence: Sentence) -> None:
    suite.case(name, title, sentence)(lambda stage: _judge_key(stage, action))


_key_case("start", "start", "Sends S", Sentence.START)
for _way in Direction:
    _name = _way.name.lower()
    _key_case(f"go-{_name}", _name, f"Sends G with {_way.letter} for {_name}", Sentence.GO)
_key_case("fire", "fire", "Sends F", Sentence.FIRE)


@suite.case("turret", "Sends T", Sentence.TURRET)
def _(stage: Stage) -> Outcome:
    actions = [action for action in stage.operator.keys if action.startswith("turret")]
    try:
        outcomes = [_judge_key(stage, action) for action in actions or ["turret-left"]]
    except Untested:
        if any(command.verb is Verb.TURRET for command in stage.spoken):
            return passed()
        if not any(command.verb is Verb.GO for command in stage.spoken):
            raise
        return absent("no T was seen")
    return next((outcome for outcome in outcomes if outcome.verdict is Verdict.FAIL), outcomes[0])


def _gather(stage: Stage) -> None:
    if not stage.spoken and "plays by itself" not in stage.learned:
        _watch_idle(stage)
        for action in ("start", "left", "down", "fire"):
            stage.elicit(action)
        if stage.guest:
            stage.guest.note_if_frameless(certain=stage.guest.bytes_received > 0)


@suite.case("go-form", "Writes G as the example does", Sentence.EXAMPLE, passive=True)
def _(stage: Stage) -> Outcome:
    _gather(stage)
    sent = [raw for command, raw in stage.spoken.items() if command.verb is Verb.GO]
    if not sent:
        raise Untested("no G was seen")
    stage.learned["go"] = form = (
        "^G_U$" if b"_" in sent[0] else "^G U$" if len(sent[0].split()) > 1 else "^GU$"
    )
    if form == "^G U$":
        return differs(
            "it sends ^G U$, as the rule on white space says",
            "^G_U$",
            "some servers take only the example's form",
        )
    return stage.evidence.judge(Liberty.UNSEPARATED)


# What it takes


def _scene(
    guest: Guest, terrain: Terrain = YARD, cell: Cell = (1, 1), health: int = 75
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


def _baseline(stage: Stage, guest: Guest) -> set[str]:
    """What the client prints for the plain map, if it prints the same each time and only then."""
    if stage.baseline is None:
        stage.shown_after([_other(guest)])
        idle = stage.shown_after([])
        tries = [
            (stage.shown_after([frame_of(_scene(guest))]), stage.shown_after([_other(guest)]))[0]
            for _ in range(2)
        ]
        stage.baseline = tries[0] if tries[0] == tries[1] and not idle else set()
        stage.learned["its output can be compared"] = "yes" if stage.baseline else "no"
    return stage.baseline


def _carries_on(stage: Stage, verdict: Outcome, if_so: str = "") -> Outcome:
    """After awkward input: is it alive, connected, and still reading its keys?"""
    journal = stage.bench.journal
    if stage.has_died(suspicious=False):
        if stage.program and stage.program.killed_by:
            return verdict  # the runner reports the crash
        outcome = stage.post_mortem("")
        return replace(verdict, summary=outcome.summary, output=outcome.output)
    if stage.answers_a_key() is False and not stage.has_died(suspicious=False):
        outcome = replace(verdict, summary="it stopped reacting to keys", exchanges=journal)
        stage.take_down("it hung", outcome)
        return outcome
    return passed(if_so)


def _spelling_case(
    name: str,
    title: str,
    sentence: Sentence,
    vary: Callable[[bytes], Sequence[bytes]],
    cause: str,
    legal: bool = True,
) -> None:
    """The same map as the baseline, in other bytes."""

    @suite.case(name, title, sentence)
    def _(stage: Stage) -> Outcome:
        _gather(stage)
        guest = stage.ready()
        baseline = _baseline(stage, guest)
        verdict = (failed if legal else differs)(
            "it did not show the map", "the same picture as for the plain map", cause
        )
        for _ in range(2):
            stage.shown_after([_other(guest)], baseline)
            lines = stage.shown_after(vary(frame_of(_scene(guest))), baseline)
            if not baseline or baseline & lines or not guest.is_open:
                return _carries_on(
                    stage,
                    verdict,
                    "" if baseline else "it carried on; only eyes can check its picture",
                )
        if stage.program:
            verdict.output = "\n".join(stage.program.lines()[-4:])
        verdict.exchanges = stage.bench.journal
        outcome = _carries_on(stage, verdict)
        return verdict if outcome.verdict is Verdict.PASS else outcome


def _packed(frame: bytes) -> bytes:
    spaced = protocol.encode_terrain(YARD)
    return frame.replace(spaced, b"^M 12 8 " + YARD.cells)


for _case in (
    ("split", "Takes a map that arrives in parts", Sentence.TCP, lambda m: [m[:4], m[4:100], m[100:-9], m[-9:]], _ONE_RECV),
    ("merged", "Takes two commands that arrive together", Sentence.TCP, lambda m: [m.replace(b" 75 ", b" 74 ") + m], _ONE_RECV),
    ("text-between", "Skips text between maps", Sentence.OTHER_TEXT, lambda m: [b"debug: tick 7\n" + m + b"\r\n"], "buf[0] is expected to be ^; search for it"),
    ("nul-between", "Skips NUL bytes between maps", Sentence.OTHER_TEXT, lambda m: [bytes(40) + m + bytes(40)], "strchr() stops at the first NUL; use memchr()"),
    ("long-text", "Skips 5 KB of debug text", Sentence.OTHER_TEXT, lambda m: [b"debug: tick 7\n" * 360, m], "text before ^ is kept until the buffer is full"),
    ("whitespace", "Takes tabs and newlines as separators", Sentence.WHITESPACE, lambda m: [m.replace(b" R", b"\tR").replace(b" O T", b"\nO\rT")], "only ' ' is skipped"),
    ("many-spaces", "Takes a run of spaces as one", Sentence.RUNS, lambda m: [m.replace(b" ", b"  ")], "cells are read at a fixed stride"),
):  # fmt: skip
    _spelling_case(*_case)
for _case in (
    ("map-underscore", "Takes ^M_12 8 ...", Sentence.EXAMPLE, lambda m: [m.replace(b"^M ", b"^M_")], "some servers write it so"),
    ("map-packed", "Takes cells with no spaces", Sentence.CELLS, lambda m: [_packed(m)], "some servers write them so"),
    ("health-percent", "Takes health written as 75%", Sentence.HEALTH, lambda m: [m.replace(b" 75 ", b" 75% ")], "some servers write it so"),
    ("unknown-command", "Skips an unknown command", Sentence.ANY_SERVER, lambda m: [b"^W 1$", m], "some servers add commands"),
):  # fmt: skip
    _spelling_case(*_case, legal=False)


def _content_case(
    name: str, title: str, sentence: Sentence, make: Callable[[Guest], bytes], cause: str
) -> None:
    @suite.case(name, title, sentence)
    def _(stage: Stage) -> Outcome:
        _gather(stage)
        stage.backdrop = frame = make(guest := stage.ready())
        guest.send(frame)
        stage.bench.pause(0.3)
        return _carries_on(stage, failed("", "it shows the map and carries on", cause))


def _crowd(guest: Guest) -> bytes:
    terrain, tanks, _ = _scene(guest)
    tanks += [Tank("10.0.0.2", 40000 + n, (n % 12, 2 + n // 12), health=100) for n in range(18)]
    return frame_of(Snapshot(terrain, tanks, [(n % 12, 4 + n // 12) for n in range(36)]))


for _name, _title, _sentence, _make, _cause in (
    ("big-map", "Takes a 64×48 map", Sentence.GRID, lambda g: frame_of(_scene(g, terrain_of(*["RG" * 32] * 48))), _SMALL_BUFFER),
    ("tall-map", "Takes a map taller than wide", Sentence.SIZE, lambda g: frame_of(_scene(g, terrain_of(*["RRG"] * 24))), "width and height are swapped"),
    ("no-objects", "Takes a map with no objects", Sentence.OBJECTS, lambda g: frame_of(Snapshot(YARD, [], [])), "a NULL from strtok(), or its own tank is assumed to be there"),
    ("many-objects", "Takes 20 tanks and 36 shots", Sentence.OBJECTS, _crowd, _SMALL_BUFFER),
):  # fmt: skip
    _content_case(_name, _title, _sentence, _make, _cause)


@suite.case("silence", "Reads keys while no map comes", Sentence.SHOWS_WORLD)
def _(stage: Stage) -> Outcome:
    _gather(stage)
    if stage.answers_a_key() is None:
        raise Untested("no key is known to work")
    guest = stage.ready()
    stage.shown_after([])
    guest.messages.clear()
    for _ in range(2):  # the first may be read by a loop that has not blocked yet
        guest.messages.clear()
        stage.press(
            stage.working[next(a for a in ("left", "right", "up", "down") if a in stage.working)]
        )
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


for _name, _title, _sentence, _draw, _question, _cause in (
    ("picture", "Draws the map the right way round", Sentence.ORIGIN, lambda g: _scene(g, terrain_of("XXXRRRRRRR", "XRRRRRGGRR", "RRRRRRGGRR", "RRSSRRRRRR", "RRSSRORRRR")), "is the wall in the top left corner, and the grass to the right?", "x and y, or width and height, are swapped"),
    ("picture-terrain-o", "Tells terrain O from object O", Sentence.CELLS, lambda g: _scene(g, terrain_of("RRRRRRRR", "RRRRRRRR", "OSOSOSOS", "RRRRRRRR")), "does the third row alternate obstacle and swamp, with one shot in all?", 'the objects are found by searching for "O S"; count N×M cells instead'),
    ("picture-own-tank", "Shows which tank is the player's, and its health", Sentence.SHOWS_WORLD, lambda g: _scene(g, cell=(7, 2), health=40), "is your tank the upper one, with health 40?", "compare with getsockname()'s address and ntohs(port)"),
    ("picture-shot", "Follows the server on where a shot is", Sentence.SERVER_WINS, lambda g: _scene(g)._replace(shots=[(3, 1)]), "does the one shot stay beside your tank, as the server says?", "its own prediction is never corrected"),
):  # fmt: skip
    _picture_case(_name, _title, _sentence, _draw, _question, _cause)


# Ending


@suite.case("quit", "Sends E when the player quits", Sentence.END)
def _(stage: Stage) -> Outcome:
    guest = stage.ready()
    stage.elicit("quit")
    left = stage.bench.wait(lambda: not guest.is_open, 0.3)
    stage.close()
    if protocol.END in stage.spoken:
        return passed()
    if left:
        return differs("it closed without E", "^E$ first", "exit() comes before the send()")
    raise Untested("it did not quit; give the key with --keys")


@suite.case("server-closes", "Survives the server closing", Sentence.ANY_SERVER)
def _(stage: Stage) -> Outcome:
    if not stage.target.command:
        raise Untested("needs --run")
    stage.ready().close()
    for _ in range(2):  # the second write is the one that raises SIGPIPE
        stage.bench.pause(0.15)
        stage.press(stage.working.get("left", "left"))
    stage.bench.pause(0.15)
    program = stage.program
    outcome = passed()
    if program and program.killed_by:
        cause = "recv() returning 0 is not checked, or SIGPIPE is not ignored"
        outcome = differs(f"it {program.ending}", "it says so and exits", cause)
    stage.close()
    return outcome


@suite.case("list", "Asks a directory with ^L $, and shows the list", Sentence.LIST_REQUEST)
def _(stage: Stage) -> Outcome:
    if stage.operator.list_command is None:
        raise Untested("needs --run-list")
    # Its own address alone, in case the client calls what it is shown.
    directory = MockDirectory(stage.bench)
    host, port = directory.address
    directory.answer = protocol.encode_server_list([(host, port), ("127.0.0.2", port)])
    program = Program(
        stage.bench.loop,
        fill(stage.operator.list_command, host=host, port=port),
        stage.target.folder,
    )
    try:
        if not stage.bench.wait(lambda: directory.requests, 4):
            return failed(
                "no request came", "^L $", "the ^ or the $ is missing, or it is never sent"
            )
        message = directory.requests[0][1]
        try:
            is_list = isinstance(
                protocol.parse_directory_request(message.frame or b""), ListRequest
            )
        except ProtocolError:
            is_list = False
        if not is_list:
            return failed(f"it sent {spell(message.raw)}", "^L $", "the wrong letter")
        if stage.bench.wait(lambda: b"127.0.0.2" in program.output, 2):
            return passed()
        outcome = failed(
            "it did not show the second server",
            "both servers",
            "\\t and \\r are not taken as separators, or it reads until the close",
        )
        return replace(
            outcome, sentence=Sentence.LIST_REPLY, output="\n".join(program.lines()[-4:])
        )
    finally:
        program.stop()
        directory.listener.close()


def _form_case(name: str, title: str, sentence: Sentence, *findings: Finding) -> None:
    @suite.case(name, title, sentence, passive=True)
    def _(stage: Stage) -> Outcome:
        _gather(stage)
        outcome = stage.evidence.judge(*findings)
        if outcome == passed() and not stage.spoken:
            raise Untested("it sent no command")
        return outcome


for _name, _title, _sentence, *_findings in (
    ("frames", "Puts commands between ^ and $", Sentence.CARET, Oddity.NO_FRAMES, Oddity.STRAY_DOLLAR, Oddity.UNFINISHED, Oddity.OVERSIZE),
    ("ascii", "Sends ASCII", Sentence.ASCII, Oddity.NON_ASCII_INSIDE, Oddity.NON_ASCII_BETWEEN),
    ("no-nul", "Sends no NUL bytes", Sentence.OTHER_TEXT, Oddity.NUL_INSIDE, Oddity.NUL_BETWEEN),
    ("directions", "Writes directions as U, B, L, R", Sentence.GO, Oddity.BAD_DIRECTION, Liberty.DOWN_AS_D, Liberty.LOWER_CASE),
    ("no-parameters", "Sends S, E and F alone", Sentence.FIRE, Oddity.EXTRA_PARAMETER),
    ("only-known", "Sends only the five commands", Sentence.ANY_SERVER, Oddity.UNKNOWN_FRAME),
):  # fmt: skip
    _form_case(_name, _title, _sentence, *_findings)
