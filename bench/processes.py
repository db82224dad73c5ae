"""Starting the contenders, and reading what the kernel knows of them."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOOPBACK = "127.0.0.1"
LISTEN = ("--host", LOOPBACK, "--port", "0")


def python(*arguments: object) -> list[str]:
    return [sys.executable, *map(str, arguments)]


def pin(pid: int, core: int) -> None:
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(pid, {cores[core % len(cores)]})


def cpu_seconds(pid: int) -> float:
    # Linux's clock id for a process, as clock_getcpuclockid() makes it.
    return time.clock_gettime(~pid << 3 | 2)


def megabytes(pid: int, field: str = "VmRSS") -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(field + ":")[2].split()[0]) / 1024


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


class Server:
    """A process that prints `listening on HOST:PORT`."""

    def __init__(self, command: Sequence[str]) -> None:
        descriptor, name = tempfile.mkstemp()
        self._output = Path(name)
        self.process = subprocess.Popen(command, cwd=ROOT, stdout=descriptor, stderr=descriptor)
        os.close(descriptor)
        self.pid = self.process.pid
        give_up_at = time.monotonic() + 20
        while not (found := re.search(r"listening on [\d.]+:(\d+)", self.output)):
            if self.process.poll() is not None or time.monotonic() > give_up_at:
                self.process.kill()
                raise RuntimeError(f"{command} did not start: {self.output}")
            time.sleep(0.002)
        self.port = int(found[1])

    @property
    def output(self) -> str:
        return self._output.read_text(errors="replace")

    def stop(self) -> str:
        self.process.terminate()
        self.process.wait(10)
        return self.output

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._output.unlink()
