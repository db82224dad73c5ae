"""Does the server start, and does it understand a command however it legally arrives?"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import protocol
from lab.results import Disturbed, Outcome, Suite, Untested, differs, failed, passed
from lab.server.table import Table
from lab.spec import Sentence

basics: Suite[Table] = Suite("server")
rough: Suite[Table] = Suite("server")

#: Given the plain `G` that works, and its direction's letter, the writes to try instead.
Variation = Callable[[bytes, bytes], Sequence[bytes]]

_ONE_RECV = "one recv() is taken for one message; keep a buffer for each client and cut it at $"
_ONLY_SPACE = "only ' ' is skipped; use strtok(s, \" \\t\\n\\r\") or isspace()"
_DEBUG_TEXT = b"debug: x=3 y=4 ok\n"


def seated(table: Table) -> str:
    """Why play is impossible, if it is."""
    try:
        table.ready()
    except Untested as why:
        if not table.stuck:
            raise
        return str(why)
    return ""


@basics.case("port", "Listens on TCP port 1337", Sentence.TCP, passive=True)
def _(table: Table) -> Outcome:
    if table.address.port != protocol.GAME_PORT:
        raise Untested(f"it takes connections, but was checked on port {table.address.port}")
    return passed()


@basics.case("start", "S leads to a map", Sentence.START)
def _(table: Table) -> Outcome:
    seated(table)
    if any(seat.snapshot for seat in table.everyone):
        meaning = table.learned["start"]
        return differs(meaning, "^S$ is enough") if table.padding else passed(meaning)
    if any(seat.frames or seat.bytes_received > 200 for seat in table.everyone):
        raise Untested("what it sent is no map that can be read; see the cases on maps")
    return failed(
        "no map came, though every player sent S",
        "an M command",
        "the server waits in a blocking accept() or recv(), or its parser wants more than ^S$",
    )


@basics.case("two-clients", "Two clients each get a tank", Sentence.SOCKET_EACH)
def _(table: Table) -> Outcome:
    why = seated(table)
    if table.most_seated >= 2:
        return passed()
    if not table.most_seated or (len(table.seats) > 1 and table.seats[1].snapshot):
        raise Untested(why or "the second player got maps, but no tank that is clearly its own")
    return failed(
        "only one of two connections was served",
        "maps for both",
        "accept() is called once, or the loop blocks in recv() on the first client",
    )


@basics.case("go", "G moves a tank", Sentence.GO)
def _(table: Table) -> Outcome:
    why = seated(table)
    if why and not table.players:
        raise Untested(why)
    if why:
        return failed(
            "neither ^G_U$ nor ^G U$ turned or moved a tank",
            "the tank turns or moves",
            "the direction is read at the wrong index, or recv() blocks on a silent client",
        )
    if not table.separator:
        outcome = failed("it takes only ^GU$", "^G_U$ or ^G U$", "the direction is read at buf[2]")
        return replace(outcome, sentence=Sentence.WHITESPACE)
    return passed(f"it takes {table.learned['go']}")


def attempt(table: Table, vary: Variation, if_ignored: Outcome) -> Outcome:
    """Pass if the variation is obeyed. Blame it only twice over, and only if plain `G` works."""
    table.ready()
    seat = table.readiest()
    try:
        for tries_left, patience in ((1, table.patience), (0, 1.6 * table.patience)):
            if table.obeys(lambda letter: vary(table.go(letter), letter), seat, patience):
                return passed()
            if tries_left and not table.still_obeys(seat):
                return after_a_silence(table, if_ignored)
    except Disturbed:
        if seat.is_open or table.has_died(suspicious=True):
            raise
        return replace(if_ignored, summary="it closed the connection")
    return if_ignored


def after_a_silence(table: Table, if_only_this_client: Outcome) -> Outcome:
    """The server has stopped obeying. Has it hung, or only lost its place in our stream?"""
    journal = table.bench.journal
    if any(table.still_obeys(seat) for seat in table.players[1:] + table.players[:1]):
        table.clear()
        summary = "afterwards it ignored everything from that client"
        return replace(if_only_this_client, summary=summary, exchanges=journal)
    outcome = failed(
        "it hung: no player's commands had any effect afterwards",
        "the game goes on",
        "a parsing loop never advances, or a blocking recv() waits for the rest of a command",
    )
    outcome.sentence, outcome.exchanges = table.duty, journal
    table.clear()
    if table.program:
        table.take_down("it hung", outcome)
    return outcome


def variation(
    suite: Suite[Table],
    name: str,
    title: str,
    sentence: Sentence,
    vary: Variation,
    verdict: Outcome,
) -> None:
    suite.case(name, title, sentence)(lambda table: attempt(table, vary, replace(verdict)))


def _legal(cause: str) -> Outcome:
    return failed("the command was ignored", "the tank turns or moves", cause)


def _defensible(cause: str) -> Outcome:
    return differs("the command was ignored", "the tank turns or moves", cause)


variation(
    basics,
    "go-underscore",
    "Takes ^G_U$, as in the example",
    Sentence.EXAMPLE,
    lambda go, way: [b"^G_%b$" % way],
    _defensible("it follows the rule on white space, and not the example"),
)
variation(
    basics,
    "go-space",
    "Takes ^G U$, as the rule says",
    Sentence.WHITESPACE,
    lambda go, way: [b"^G %b$" % way],
    _defensible("it follows the example, and not the rule on white space"),
)


def _separator_case(name: str, title: str, sentence: Sentence, gap: bytes, cause: str) -> None:
    @basics.case(name, title, sentence)
    def _(table: Table) -> Outcome:
        table.ready()
        if "takes a space" not in table.learned:
            seat = table.readiest()
            spaced = table.separator == b" " or any(
                table.obeys(lambda way: [b"^G %b$" % way], seat) for _ in range(2)
            )
            table.learned["takes a space"] = "yes" if spaced else "no"
        if table.learned["takes a space"] == "no":
            raise Untested("it takes no white space there at all; see server.go-space")
        return attempt(table, lambda go, way: [b"^G%b%b$" % (gap, way)], _legal(cause))


for _name, _gap in (("tab", b"\t"), ("newline", b"\n"), ("return", b"\r")):
    _separator_case(
        f"go-{_name}", f"Takes a {_name} as a separator", Sentence.WHITESPACE, _gap, _ONLY_SPACE
    )
_separator_case(
    "go-many-spaces",
    "Takes a run of spaces as one",
    Sentence.RUNS,
    b"   ",
    "the direction is read at a fixed index; skip white space in a loop",
)

variation(
    basics,
    "split",
    "Takes a command that arrives in two parts",
    Sentence.TCP,
    lambda go, way: [go[:2], b"", b"", b"", b"", go[2:]],  # apart for longer than a tick
    _legal(_ONE_RECV),
)
variation(
    basics,
    "text-before",
    "Skips text before a command",
    Sentence.OTHER_TEXT,
    lambda go, way: [_DEBUG_TEXT + go],
    _legal("buf[0] is expected to be ^; search for it"),
)
variation(
    basics,
    "text-after",
    "Skips a newline after a command",
    Sentence.OTHER_TEXT,
    lambda go, way: [go + b"\r\n"],
    _legal("the last byte received is expected to be $, or strcmp() is used on the buffer"),
)
variation(
    basics,
    "nul-padding",
    "Skips NUL bytes between commands",
    Sentence.OTHER_TEXT,
    lambda go, way: [bytes(16) + go + bytes(16)],
    _legal("strchr() or strlen() stops at the first NUL; use memchr() and recv()'s count"),
)
variation(
    basics,
    "trailing-space",
    "Takes a space before $, as in ^L $",
    Sentence.WHITESPACE,
    lambda go, way: [go[:-1] + b" $"],
    _defensible("$ is expected right after the direction"),
)
variation(
    rough,
    "long-text",
    "Skips 3 KB of debug text",
    Sentence.OTHER_TEXT,
    lambda go, way: [_DEBUG_TEXT * 170, go],
    _legal("text before ^ is kept until the buffer is full; throw it away as it comes"),
)
variation(
    rough,
    "non-ascii-text",
    "Skips text that is not ASCII",
    Sentence.OTHER_TEXT,
    lambda go, way: ["šāviņš\n".encode() + go],
    _defensible("a byte above 127 is a negative char, or fails to decode"),
)
variation(
    rough,
    "unknown-command",
    "Plays on after an unknown command",
    Sentence.ANY_CLIENT,
    lambda go, way: [b"^Z 1$", go],
    _defensible("an unknown command is treated as fatal; skip it"),
)
variation(
    rough,
    "empty-command",
    "Plays on after ^$ and ^G$",
    Sentence.ANY_CLIENT,
    lambda go, way: [b"^$", b"^G$", go],
    _defensible("strtok() returned NULL"),
)
variation(
    rough,
    "long-command",
    "Plays on after a 3 KB command",
    Sentence.ANY_CLIENT,
    lambda go, way: [b"^Z " + b"z" * 3000 + b"$", go],
    _defensible("the command buffer fills up and is never reset"),
)


@basics.case("merged", "Takes two commands that arrive together", Sentence.TCP)
def _(table: Table) -> Outcome:
    def behind(first: Callable[[], bytes]) -> Outcome:
        return attempt(table, lambda go, way: [first() + go], _legal(_ONE_RECV))

    # A server may let a shot use up the tank's turn, or know no T; either will do as the first.
    outcome = behind(lambda: table.go(table.letter(table.readiest().tank.turret), b"T"))
    return outcome if outcome == passed() else behind(lambda: table.bare(b"F"))


def _does_nothing(
    table: Table, spell: Callable[[bytes], bytes], then: bytes, verdict: Outcome
) -> Outcome:
    for _ in range(2):
        table.ready()
        seat = table.readiest()
        acted = table.obeys(lambda letter: [spell(table.go(letter))], seat)
        if then:
            seat.send(then)
            table.pause(table.latency * 1.5)
        if not acted:
            return passed()
    return verdict


@basics.case("needs-caret", "Does not act on text with no ^", Sentence.CARET)
def _(table: Table) -> Outcome:
    cause = "the buffer is searched for the letter, not for ^"
    verdict = failed("the text moved a tank", "nothing happens", cause)
    return _does_nothing(table, lambda go: go[1:-1] + b"\n", b"", verdict)


@rough.case("half-a-command", "One client's half command holds nobody up", Sentence.SOCKET_EACH)
def _(table: Table) -> Outcome:
    table.ready()
    if len(table.players) < 2:
        raise Untested("only one of the lab's players has a tank")
    slow, other = table.players
    go = table.go(table.letter(slow.tank.hull))
    slow.send(go[:2])
    table.pause(table.latency)
    plays_on = table.still_obeys(other)
    slow.send(go[2:])
    if plays_on:
        return passed()
    if not table.still_obeys(other):
        return after_a_silence(table, _legal(_ONE_RECV))
    return failed(
        "the other player was ignored until the rest arrived",
        "the others play on",
        "a blocking recv() loops until $, or all clients share one buffer",
    )


@basics.case("needs-dollar", "Does not act before the $", Sentence.DOLLAR)
def _(table: Table) -> Outcome:
    verdict = failed("it acted on an unfinished command", "nothing happens until $", _ONE_RECV)
    return _does_nothing(table, lambda go: go[:-1], b"$", verdict)
