"""The lab as a game server: it holds the client under test, presses its keys and shows it maps."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import protocol
from lab.bench import Probe, Unreachable
from lab.client.keys import COMMANDS, GUESSES, keystrokes
from lab.client.pictures import frame_of, terrain_of
from lab.program import Program, fill
from lab.reading import CommandReader, Message
from lab.results import Outcome, Untested, failed
from lab.spec import Sentence
from lab.subject import START_SECONDS, Subject, Target
from net.address import ALL_INTERFACES, LOOPBACK, Address, typeable_addresses
from net.connection import Connection
from net.listener import Listener
from net.loop import Loop, clock
from protocol import Command, Snapshot, Verb
from world import Arena, Direction, Tank, World

MAP_SECONDS = 0.1
KEY_SECONDS = 0.6
DRAW_SECONDS = 0.8
#: How long a person gets to start the client, and to press a key.
CONNECT_SECONDS, HAND_SECONDS = 120.0, 8.0
YARD = terrain_of(*["RRRRRRRRRRRR"] * 5, "RRGGSSOOXXRR", *["RRRRRRRRRRRR"] * 2)


@dataclass
class Operator:
    """What the lab knows of the group, and how to reach whoever is at the keyboard."""

    keys: dict[str, str] = field(default_factory=dict)
    #: Runs the client so that it lists a directory's servers.
    list_command: str | None = None
    tell: Callable[[str], object] = lambda text: None
    #: Shows a picture and a question. Whether the answer was yes, or None if nobody is there.
    ask: Callable[[Stage, str, str], bool | None] = lambda stage, picture, question: None


class Baseline(NamedTuple):
    """The lines that the client prints."""

    #: For the plain map. Empty if they cannot be told from the rest.
    plain: set[str]
    #: For the map that is shown between tries.
    other: set[str]
    #: With no map coming.
    idle: set[str]


def default_address(command: str) -> Address:
    host = LOOPBACK if command else ALL_INTERFACES
    return Address(host, 0 if "{port}" in command else protocol.GAME_PORT)


class Guest(Probe):
    def __init__(self, stage: Stage, connection: Connection) -> None:
        super().__init__(stage.bench, connection, "lab", CommandReader(), stage.evidence)
        #: The frames since a case last cleared them.
        self.messages: deque[Message] = deque(maxlen=256)
        self.world = World(Arena("yard", YARD, [], []), Random(0))
        self.tank = Tank(*connection.peer)
        self.world.place(self.tank, (5, 2), Direction.UP)
        self.world.place(Tank("10.0.0.1", 33780), (11, 7), Direction.LEFT)
        self.last_go: Command | None = None
        self._stage = stage

    def heard(self, message: Message) -> None:
        if message.frame is None:
            return
        self.messages.append(message)
        if command := message.command:
            self._stage.spoken.setdefault(command, message.raw)
            if command.direction and command.verb is Verb.GO:
                self.last_go = command
                self.world.go(self.tank, command.direction, clock())
            elif command.direction:
                self.world.aim(self.tank, command.direction)

    def snapshot(self) -> Snapshot:
        return Snapshot(YARD, self.world.living(), [])


class Stage(Subject):
    duty = Sentence.ANY_SERVER

    def __init__(self, loop: Loop, target: Target, operator: Operator) -> None:
        super().__init__(loop, target)
        self.operator = operator
        self.guest: Guest | None = None
        #: How it first spelled each command that it has sent.
        self.spoken: dict[Command, bytes] = {}
        #: The keys that have been seen to work.
        self.working: dict[str, str] = {}
        self.baseline: Baseline | None = None
        #: What is sent ten times a second: the live yard if None, and nothing if empty.
        self.backdrop: bytes | None = None
        self.addresses: list[Address] = []
        self._listener: Listener | None = None
        self._beat = loop.after(MAP_SECONDS, self._send_backdrop)

    def begin(self) -> None:
        command = self.target.command or ""
        address = self.target.address or default_address(command)
        self._listener = Listener(self.bench.loop, address, self._welcome, 4)
        self.addresses = typeable_addresses(self._listener.address)
        if not command:
            self.operator.tell(f"Connect the client to {' or '.join(map(str, self.addresses))}")
        self.ready(CONNECT_SECONDS)

    def finish(self) -> None:
        super().finish()
        self._beat.cancel()
        if self._listener:
            self._listener.close()

    def close(self) -> None:
        super().close()
        if self.guest:
            self.guest.close()
        self.guest = None

    def _welcome(self, connection: Connection) -> Guest:
        guest = Guest(self, connection)
        if self.guest and self.guest.is_open:
            guest.close()
        else:
            self.guest = guest
        return guest

    def _send_backdrop(self, now: float) -> None:
        """A simple client reads no key until its recv() returns."""
        self._beat.set(now + MAP_SECONDS)
        guest = self.guest
        if guest and not guest.connection.backlog and self.backdrop != b"":
            guest.world.take_waiting_steps(now)
            guest.connection.send(self.backdrop or frame_of(guest.snapshot()))

    # Having a client

    def ready(self, patience: float = 2 * HAND_SECONDS) -> Guest:
        self.backdrop = None
        if self.gone:
            raise Untested(self.gone)
        if self.guest and self.guest.is_open:
            return self.guest
        self.close()
        if self.target.command:
            host, port = self.addresses[-1]
            command = fill(self.target.command, host=host, port=port)
            self.program = Program(self.bench.loop, command, self.target.folder)
        elif patience != CONNECT_SECONDS:
            self.operator.tell("The client has gone. Please start it again.")
        program = self.program
        self.bench.wait(
            lambda: self.guest or (program and not program.running),
            START_SECONDS if program else patience,
        )
        guest = self.bench.wait(lambda: self.guest, 0)
        if guest is None:
            self.gone = f"no client connected within {patience:.0f} s"
            if program:
                self.gone = f"{self.target.command!r} {program.excuse('connect')}"
            self.close()
            raise Unreachable(self.gone)
        self.bench.pause(2.5 * MAP_SECONDS)
        if "start" in self.working:
            self.press(self.working["start"])
        return guest

    def has_died(self, suspicious: bool) -> bool:
        if self.guest is None:
            return False
        return super().has_died(suspicious or not self.guest.is_open) or not self.guest.is_open

    def post_mortem(self, case_id: str) -> Outcome:
        if self.program and not self.program.running:
            return super().post_mortem(case_id)
        outcome = failed("it hung up", "it stays connected", "it crashed, or gave up on a map")
        outcome.sentence = self.duty
        self.take_down("", outcome)
        return outcome

    def take_down(self, why: str, outcome: Outcome) -> None:
        super().take_down(why, outcome)
        self.gone = ""  # a person can start it again

    # Keys

    def press(self, key: str) -> None:
        if self.program:
            self.bench.note(
                "keyboard", True, strokes := keystrokes(key, self.program.application_keys)
            )
            self.program.type(strokes)

    def elicit(self, action: str) -> list[Message]:
        """Press the action's key, or have it pressed. Returns the frames that followed."""
        guest, wanted = self.ready(), COMMANDS[action]
        guest.messages.clear()

        def arrived() -> bool:
            return any(message.command == wanted for message in guest.messages)

        if self.program is None:
            self.operator.tell(f"Press the key for: {action}")
            self.bench.wait(lambda: arrived() or not guest.is_open, HAND_SECONDS)
            return list(guest.messages)
        given = self.working.get(action) or self.operator.keys.get(action)
        taken = self.operator.keys.values()
        for key in [given, given] if given else [k for k in GUESSES[action] if k not in taken]:
            self.press(key)
            if self.bench.wait(lambda: arrived() or not guest.is_open, KEY_SECONDS):
                if arrived() and not self.acts_by_itself:
                    self.working[action] = key
                break
        return list(guest.messages)

    @property
    def acts_by_itself(self) -> bool:
        return self.learned.get("plays by itself") == "yes"

    def steering(self) -> list[str]:
        """Two actions to take turns with: a client may skip a repeat, or a move into a wall."""
        actions = [a for a in ("left", "right", "up", "down") if a in self.working][:2]
        if self.guest and actions and COMMANDS[actions[0]] == self.guest.last_go:
            actions.reverse()
        return actions

    def answers_a_key(self) -> bool | None:
        """None if no key is known to work."""
        actions = self.steering()
        if not actions:
            return None
        for action in actions:
            if any(message.command == COMMANDS[action] for message in self.elicit(action)):
                return True
            if not (self.guest and self.guest.is_open):
                break
        return False

    # Its screen

    def shown_after(
        self, writes: Sequence[bytes], awaited: Callable[[set[str]], object] | None = None
    ) -> set[str]:
        """Send with the backdrop stopped, and return the lines that the client printed."""
        guest, program = self.guest, self.program
        if guest is None:
            return set()
        if self.backdrop != b"":
            self.backdrop = b""
            self.bench.pause(0.1)
        if program:
            program.output.clear()
        guest.send(*writes, gap=0.06)
        if awaited and program:
            self.bench.wait(lambda: awaited(self.shown()), DRAW_SECONDS)
        else:
            self.bench.pause(0.15)
        return self.shown()

    def shown(self) -> set[str]:
        """Without digits and spacing, which counters and echoes would change."""
        lines = self.program.lines() if self.program else []
        return {re.sub(r"[\d\s]+", "", line) for line in lines} - {""}
