"""Compiled programs: instructions over registers, and the loop that does the simple ones.

The loop stops at any other instruction, or at one whose values are not simple, and the machine
does that one the slow way.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from operator import add, eq, le, lt, mod, mul, sub, truediv
from typing import Any

from droids.language.library import ARITHMETIC
from droids.language.values import LARGEST_NUMBER, List, Record, Value, is_true

#: A kind, two operands, the register to set or where to go if true, and where to go otherwise.
Step = tuple[object, Any, int, int, int]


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


#: Looking a member up in its Enum would cost as much as the instruction.
_MOVE, _LOAD, _TEST, _JUMP = Op.MOVE, Op.LOAD, Op.TEST, Op.JUMP
_BRANCHES = {"<": lt, ">": lt, "<=": le, ">=": le, "==": eq, "!=": eq}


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
        self.steps = [_step(instruction, at) for at, instruction in enumerate(self.code)]


@dataclass
class Program:
    #: The main unit is called "", and a handler "on <event>".
    units: dict[str, Unit] = field(default_factory=dict)

    @property
    def functions(self) -> list[str]:
        return [name for name in self.units if name and " " not in name]


def _step(instruction: Instruction, at: int) -> Step:
    op, detail = instruction.op, instruction.detail
    a, b, *_ = (*instruction.arguments, 0, 0)
    if_true, if_false = instruction.target, at + 1
    if not instruction.sense:
        if_true, if_false = if_false, if_true
    if op is Op.CALCULATE:
        return ARITHMETIC[detail], a, b, instruction.into, at + 1
    if op is Op.BRANCH:
        if detail in (">", ">="):
            a, b = b, a
        elif detail == "!=":
            if_true, if_false = if_false, if_true
        return _BRANCHES[detail], a, b, if_true, if_false
    if op is Op.TEST:
        return op, a, 0, if_true, if_false
    if op is Op.JUMP:
        return op, 0, 0, 0, instruction.target
    return op, detail if op is Op.LOAD else a, 0, instruction.into, at + 1


def hurry(steps: list[Step], r: list[Any], at: int, budget: int) -> tuple[int, int]:
    """Returns where it stopped, and how many it did: under the budget if the next is not simple.

    All is spelt out in one function, since a call costs more than most of these instructions.
    """
    try:
        for used in range(budget):
            kind, a, b, c, onward = steps[at]
            if kind is add:
                result = r[a] + r[b]
            elif kind is lt:
                at = c if r[a] < r[b] else onward
                continue
            elif kind is sub:
                result = r[a] - r[b]
            # Python would repeat or format a text, at any length that a program asks for.
            elif kind is mul and type(x := r[a]) is not str and type(y := r[b]) is not str:
                result = x * y
            elif kind is mod and type(x := r[a]) is not str:
                r[c] = x % r[b]  # no larger than the divisor, so within the limit
                at = onward
                continue
            elif kind is truediv:
                result = r[a] / r[b]
            else:
                if kind is _MOVE:
                    r[c] = r[a]
                elif kind is _LOAD:
                    r[c] = a
                elif kind is le:
                    onward = c if r[a] <= r[b] else onward
                elif kind is eq and type(r[a]) not in (List, Record):  # charged by size
                    onward = c if r[a] == r[b] else onward
                elif kind is _TEST:
                    onward = c if is_true(r[a]) else onward
                elif kind is not _JUMP:
                    return at, used
                at = onward
                continue
            # CPython compares with numbers under 2**30 much faster than with the limit itself.
            if (result > 10**9 or result < -(10**9)) and abs(result) >= LARGEST_NUMBER:
                return at, used
            r[c] = result
            at = onward
    except (TypeError, ZeroDivisionError):
        return at, used
    return at, budget
