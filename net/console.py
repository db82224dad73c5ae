"""The console log: escaped, rate-limited, and never a reason for the loop to wait."""

from __future__ import annotations

import logging
import os
import sys
from collections import defaultdict

from net.loop import clock
from net.timers import Throttle

BURST = 200
LINES_PER_SECOND = 20
PENDING_LIMIT = 64 * 1024


def printable(text: str) -> str:
    """The text with its control characters spelled out, so it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Console(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        # One for each source and level: a flood of joins cannot crowd out an error.
        self._throttles: dict[tuple[str, int], Throttle] = defaultdict(
            lambda: Throttle(BURST, LINES_PER_SECOND)
        )
        self._pending = bytearray()
        self._left_out = 0

    def emit(self, record: logging.LogRecord) -> None:
        allowed = self._throttles[record.name, record.levelno].allows(clock())
        if allowed and len(self._pending) < PENDING_LIMIT:
            record.msg, record.args = printable(record.getMessage()), None
            text = self.format(record)
            if self._left_out:
                text += f" ({self._left_out} earlier lines left out)"
                self._left_out = 0
            self._pending += (text + "\n").encode(sys.stdout.encoding, "backslashreplace")
        else:
            self._left_out += 1
        if allowed:
            self.flush()

    def flush(self) -> None:
        if not self._pending:
            return
        try:
            del self._pending[: _write_without_waiting(bytes(self._pending))]
        except BlockingIOError:
            pass
        except OSError:  # nobody reads it any more
            self._pending.clear()


def _write_without_waiting(data: bytes) -> int:
    if sys.platform == "win32":  # its console has no non-blocking mode
        written = sys.stdout.buffer.write(data)
        sys.stdout.flush()
        return written
    # Only for this one write: the shell shares the setting.
    descriptor = sys.stdout.fileno()
    os.set_blocking(descriptor, False)
    try:
        return os.write(descriptor, data)
    finally:
        os.set_blocking(descriptor, True)


def start() -> None:
    logging.basicConfig(level=logging.INFO, handlers=[Console()])
