"""Compiled programs: instructions over registers, and a ready-made closure for each.

A closure does its instruction if that is simple and returns the next one's index. Otherwise it
returns the complement of its own, and the machine does the instruction the slow way.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from droids.language.values import LARGEST_NUMBER, List, Record, Value, is_true

Step = Callable[[list[Any]], int]
_LEAST = -LARGEST_NUMBER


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
    if op is Op.CALCULATE:
        return _arithmetic(detail, into, a, b, onward, slow)
    if op is Op.BRANCH:
        return _comparison(detail, a, b, if_true, if_false, slow)

    def move(r: list[Any]) -> int:
        r[into] = r[a]
        return onward

    def load(r: list[Any]) -> int:
        r[into] = detail
        return onward

    simple: dict[Op, Step] = {
        Op.MOVE: move,
        Op.LOAD: load,
        Op.TEST: lambda r: if_true if is_true(r[a]) else if_false,
        Op.JUMP: lambda r: target,
    }
    return simple.get(op, lambda r: slow)


def _arithmetic(symbol: str, into: int, a: int, b: int, onward: int, slow: int) -> Step:
    """Each operator is spelt out, since calling it as a function costs more than it does."""

    def add(r: list[Any]) -> int:
        try:
            if _LEAST < (result := r[a] + r[b]) < LARGEST_NUMBER:
                r[into] = result
                return onward
        except TypeError:
            pass
        return slow

    def subtract(r: list[Any]) -> int:
        try:
            if _LEAST < (result := r[a] - r[b]) < LARGEST_NUMBER:
                r[into] = result
                return onward
        except TypeError:
            pass
        return slow

    def divide(r: list[Any]) -> int:
        try:
            if _LEAST < (result := r[a] / r[b]) < LARGEST_NUMBER:
                r[into] = result
                return onward
        except (TypeError, ZeroDivisionError):
            pass
        return slow

    # Python would repeat or format a text, at any length that a program asks for.

    def multiply(r: list[Any]) -> int:
        x, y = r[a], r[b]
        try:
            if type(x) is str or type(y) is str:
                return slow
            if _LEAST < (result := x * y) < LARGEST_NUMBER:
                r[into] = result
                return onward
        except TypeError:
            pass
        return slow

    def remainder(r: list[Any]) -> int:
        try:
            if type(x := r[a]) is not str:
                r[into] = x % r[b]  # no larger than the divisor, so within the limit
                return onward
        except (TypeError, ZeroDivisionError):
            pass
        return slow

    return {"+": add, "-": subtract, "*": multiply, "/": divide, "%": remainder}[symbol]


def _comparison(symbol: str, a: int, b: int, if_true: int, if_false: int, slow: int) -> Step:
    if symbol in (">", ">="):
        a, b = b, a
    elif symbol == "!=":
        if_true, if_false = if_false, if_true

    def less(r: list[Any]) -> int:
        try:
            return if_true if r[a] < r[b] else if_false
        except TypeError:
            return slow

    def at_most(r: list[Any]) -> int:
        try:
            return if_true if r[a] <= r[b] else if_false
        except TypeError:
            return slow

    def equal(r: list[Any]) -> int:
        if type(r[a]) in (List, Record):  # which is charged by size
            return slow
        return if_true if r[a] == r[b] else if_false

    return {"<": less, ">": less, "<=": at_most, ">=": at_most, "==": equal, "!=": equal}[symbol]
