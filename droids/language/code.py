"""Compiled programs: instructions over registers, and a ready-made closure for each.

A closure does its instruction if that is simple and returns the next one's index. Otherwise it
returns the complement of its own, and the machine does the instruction the slow way.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from droids.language.library import ARITHMETIC, COMPARISONS
from droids.language.values import LARGEST_NUMBER, List, Record, Value, is_true

Step = Callable[[list[Any]], int]


class Op(Enum):
    MOVE = auto()  # into = arguments[0]
    LOAD = auto()  # into = detail
    CALCULATE = auto()  # into = arguments[0] <detail> arguments[1]
    BRANCH = auto()  # to target if (arguments[0] <detail> arguments[1]) is sense
    TEST = auto()  # to target if the truth of arguments[0] is sense
    JUMP = auto()
    GET = auto()  # into = the variable `detail`: a main register's number, or a name
    SET = auto()
    APPLY = auto()  # into = the built-in function `detail`
    CALL = auto()  # into = the unit `detail`
    ACT = auto()  # into = the action detail[0], whose parameters detail[1] names
    RETURN = auto()
    ECHO = auto()
    STOP = auto()


@dataclass(slots=True)
class Instruction:
    op: Op
    line: int
    into: int = 0
    arguments: tuple[int, ...] = ()
    detail: Any = None
    target: int = 0
    sense: bool = True


@dataclass
class Unit:
    """The main program, a function, a handler or a typed order."""

    parameters: int = 0
    #: A new frame's registers: nothing for variables, and the numbers that the code uses.
    registers: list[Value] = field(default_factory=list)
    variables: dict[str, int] = field(default_factory=dict)
    code: list[Instruction] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def finish(self) -> None:
        self.steps = [_closure(instruction, at) for at, instruction in enumerate(self.code)]


@dataclass
class Program:
    #: The main unit is called "", and a handler "on <event>".
    units: dict[str, Unit] = field(default_factory=dict)

    @property
    def functions(self) -> list[str]:
        return [name for name in self.units if name and " " not in name]


def _closure(instruction: Instruction, at: int) -> Step:
    op, into, detail = instruction.op, instruction.into, instruction.detail
    a, b, *_ = (*instruction.arguments, 0, 0)
    onward, slow, target = at + 1, ~at, instruction.target
    if_true, if_false = (target, onward) if instruction.sense else (onward, target)
    most = float(LARGEST_NUMBER)
    least = -most

    def move(r: list[Any]) -> int:
        r[into] = r[a]
        return onward

    def load(r: list[Any]) -> int:
        r[into] = detail
        return onward

    def calculate(r: list[Any]) -> int:
        try:
            if least < (result := operation(r[a], r[b])) < most:
                r[into] = result
                return onward
        except (TypeError, ZeroDivisionError):
            pass
        return slow

    def calculate_unless_text(r: list[Any]) -> int:
        # Python would repeat or format a text, at any length that a program asks for.
        x, y = r[a], r[b]
        if type(x) is int and type(y) is int and y and least < (result := operation(x, y)) < most:
            r[into] = result
            return onward
        return slow if type(x) is str or type(y) is str else calculate(r)

    def order(r: list[Any]) -> int:
        try:
            return if_true if operation(r[a], r[b]) else if_false
        except TypeError:
            return slow

    def equality(r: list[Any]) -> int:
        if type(r[a]) in (List, Record):  # which is charged by size
            return slow
        return if_true if operation(r[a], r[b]) else if_false

    if op is Op.CALCULATE:
        operation: Callable[[Any, Any], Any] = ARITHMETIC[detail]
        return calculate_unless_text if detail in "*%" else calculate
    if op is Op.BRANCH:
        operation = COMPARISONS[detail]
        return equality if detail in ("==", "!=") else order
    simple: dict[Op, Step] = {
        Op.MOVE: move,
        Op.LOAD: load,
        Op.TEST: lambda r: if_true if is_true(r[a]) else if_false,
        Op.JUMP: lambda r: target,
    }
    return simple.get(op, lambda r: slow)
