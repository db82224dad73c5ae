"""A group's program, started by the lab in a process group of its own."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from lab.results import CannotRun
from net.console import printable
from net.loop import READ, Loop

OUTPUT_KEPT = 64 * 1024
_TERMINAL_SIZE = (50, 160)
_ESCAPES = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[()][0-9A-Z]|[=>78M])")


def fill(command: str, **values: object) -> str:
    """Not str.format: a shell command may have braces of its own."""
    for name, value in values.items():
        command = command.replace("{" + name + "}", str(value))
    return command


class Program:
    """Runs on a pseudo-terminal, so it can be typed at and does not hold its output back."""

    def __init__(self, loop: Loop, command: str, folder: Path | None = None) -> None:
        if sys.platform == "win32":
            raise CannotRun("--run needs Linux, macOS or WSL; start the program yourself instead")
        import fcntl
        import pty
        import struct
        import termios
        import tty

        self.output = bytearray()
        #: It has asked for the other spelling of the arrow keys, as curses programs do.
        self.application_keys = False
        self._loop = loop
        self._terminal, far_end = pty.openpty()
        tty.setcbreak(far_end)  # or a program that never sets a mode would wait for Enter
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", *_TERMINAL_SIZE, 0, 0))
        try:
            self._process = subprocess.Popen(
                command,
                shell=True,
                cwd=folder,
                stdin=far_end,
                stdout=far_end,
                stderr=far_end,
                env={**os.environ, "TERM": "xterm"},
                start_new_session=True,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )
        except OSError as error:
            os.close(self._terminal)
            raise CannotRun(f"cannot run {command!r} in {folder}: {error.strerror}") from None
        finally:
            os.close(far_end)
        os.set_blocking(self._terminal, False)
        loop.watch(self._terminal, READ, self._read)

    def _read(self, events: int) -> None:
        try:
            data = os.read(self._terminal, 65536)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._loop.unwatch(self._terminal)
        self.application_keys |= b"\x1b[?1h" in data
        self.output += data
        del self.output[:-OUTPUT_KEPT]

    def type(self, keys: bytes) -> None:
        with contextlib.suppress(OSError):
            os.write(self._terminal, keys)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def ended_well(self) -> bool:
        return self._process.poll() == 0

    @property
    def killed_by(self) -> signal.Signals | None:
        status = self._process.poll() or 0
        number = -status if status < 0 else status - 128  # how a shell passes it on
        return signal.Signals(number) if 0 < number < 32 else None

    @property
    def ending(self) -> str:
        if killer := self.killed_by:
            return f"was killed by {killer.name}"
        return f"exited with status {self._process.poll()}"

    def excuse(self, duty: str) -> str:
        """What became of it, when it was expected to do this."""
        said = "".join(f"; it said: {line}" for line in self.lines()[-1:])
        return (f"did not {duty}" if self.running else self.ending) + said

    def lines(self) -> list[str]:
        """What it has printed, with its cursor movements and colours taken out."""
        if self._terminal >= 0:  # it may have exited since the loop last read
            self._read(READ)
        text = _ESCAPES.sub(b"\n", bytes(self.output)).decode(errors="replace")
        return [printable(line.strip())[:200] for line in text.splitlines() if line.strip()]

    def stop(self) -> None:
        if self._terminal < 0:
            return
        self._loop.unwatch(self._terminal)
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(0.3)
        os.close(self._terminal)
        self._terminal = -1
