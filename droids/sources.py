"""Program files."""

from __future__ import annotations

from pathlib import Path

from droids import examples
from droids.language.compiler import compile_program
from droids.language.errors import CompileError
from droids.language.parser import LONGEST_PROGRAM


class BadProgram(Exception):
    """The message is `file:line:column: cause`, or `file: cause`."""


def read_program(path: Path) -> str:
    """The text of a program that compiles. An example's name will do for a file."""
    try:
        if str(path) in examples.SOURCES and not path.is_file():
            return examples.SOURCES[str(path)]
        with path.open(encoding="utf-8-sig") as file:
            source = file.read(LONGEST_PROGRAM + 1)
        compile_program(source)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].split(b"\n")
        place = f"{len(before)}:{len(before[-1]) + 1}"
        raise BadProgram(f"{path}:{place}: this is not UTF-8; save the file as UTF-8") from None
    except (OSError, ValueError) as error:
        raise BadProgram(f"{path}: {getattr(error, 'strerror', error)}") from None
    except CompileError as error:
        raise BadProgram(f"{path}:{error}") from None
    return source
