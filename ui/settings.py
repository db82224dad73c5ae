"""A TOML file of settings. The user's comments survive, and a broken file is never overwritten."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import platformdirs
import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

VERSION = 1
LARGEST_FILE = 64 * 1024

Value = str | bool | int
#: Given a dotted name and its value, says what is wrong with it, if anything.
Check = Callable[[str, Any], str | None]
#: Given every setting, names two that cannot hold together, if any, and says why.
Clash = Callable[[Mapping[str, Any]], tuple[str, str, str] | None]


def home() -> Path:
    """Where this user's settings and saves live."""
    return Path(os.environ.get("TANCINI_HOME") or platformdirs.user_config_dir("tancini", False))


class _Broken(Exception):
    pass


class Settings:
    def __init__(
        self,
        path: Path,
        defaults: Mapping[str, Value],
        check: Check,
        clash: Clash = lambda values: None,
    ) -> None:
        """`defaults` names every setting, as `name` or `table.name`, and fixes its type."""
        self.path = path
        #: Why the file is being neither used nor written.
        self.problem = ""
        self._defaults = defaults
        self._check = check
        self._clash = clash
        self._values: dict[str, Any] = dict(defaults)
        try:
            self._values.update(self._read()[1])
        except _Broken as broken:
            self.problem = str(broken)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def change(self, changes: Mapping[str, Value]) -> None:
        changes = {name: value for name, value in changes.items() if self._values[name] != value}
        self._values.update(changes)
        if not changes:
            return
        try:
            # Read again: another window, or an editor, may have changed it since.
            document, saved = self._read()
            if clash := self._clash({**self._defaults, **saved, **changes}):
                raise _Broken(f"{self.path} has changed since it was read, and {clash[2]}")
            document.setdefault("version", VERSION)
            for dotted, value in changes.items():
                table, _, name = dotted.rpartition(".")
                if table and table not in document:
                    document[table] = tomlkit.table()
                (document[table] if table else document)[name] = value
            self.path.parent.mkdir(parents=True, exist_ok=True)
            draft = self.path.with_suffix(f".{os.getpid()}.tmp")
            draft.write_text(tomlkit.dumps(document), encoding="utf-8")
            draft.replace(self.path.resolve())
            self.problem = ""
        except _Broken as broken:
            self.problem = str(broken)
        except OSError as error:
            self.problem = f"cannot save {self.path}: {error.strerror}"

    def _read(self) -> tuple[Any, dict[str, Any]]:
        try:
            if self.path.stat().st_size > LARGEST_FILE:
                raise self._broken(1, f"the file is over {LARGEST_FILE // 1024} KiB")
            source = self.path.read_text(encoding="utf-8-sig")
            document = tomlkit.parse(source)
        except FileNotFoundError:
            return tomlkit.document(), {}
        except OSError as error:
            raise _Broken(f"cannot read {self.path}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self._broken(line, "this is not UTF-8 text") from None
        except ParseError as error:
            raise self._broken(error.line, str(error).rpartition(" at line")[0]) from None
        except (TOMLKitError, RecursionError) as error:
            repeated = re.search(r'"(.*)"', str(error))
            raise self._broken(_line_of(repeated[1] if repeated else "", source), error) from None
        values = dict(_flatten(document.unwrap()))
        for name, value in sorted(values.items(), key=lambda item: item[0] != "version"):
            if cause := self._fault(name, value):
                raise self._broken(_line_of(name, source), cause)
        if clash := self._clash({**self._defaults, **values}):
            line = max(_line_of(name, source) for name in clash[:2] if name in values)
            raise self._broken(line, clash[2])
        return document, values

    def _fault(self, name: str, value: object) -> str | None:
        if name == "version":
            return None if value == VERSION else f"this program reads only version {VERSION}"
        if name not in self._defaults:
            return f"there is no setting {name!r}"
        if type(value) is not type(self._defaults[name]):
            wanted = {bool: "true or false", int: "a whole number", str: "text in quotes"}
            return f"{name} must be {wanted[type(self._defaults[name])]}"
        return self._check(name, value)

    def _broken(self, line: int, cause: object) -> _Broken:
        return _Broken(f"{self.path}:{line}: {cause}")


def _flatten(table: dict[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    return [
        pair
        for name, value in table.items()
        for pair in (
            _flatten(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else [(prefix + name, value)]
        )
    ]


def _line_of(name: str, source: str) -> int:
    """The last line that sets this dotted name, or else its last part. tomlkit keeps no places."""
    name, table, exact, loose = name.replace(" ", ""), "", 0, 1
    for number, line in enumerate(re.sub(r"""["' \t]""", "", source).split("\n"), 1):
        if header := re.match(r"\[+([^\]]*)", line):
            table = f"{header[1]}."
        elif setting := re.match(r"([^#=]+)=", line):
            dotted = table + setting[1]
            if f"{name}.".startswith(f"{dotted}."):  # or an inline table that holds it
                exact = number
            elif dotted.endswith(f".{name}"):
                loose = number
    return exact or loose
