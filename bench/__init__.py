"""Benchmarks, run by `make bench`. Linux only, and on loopback only."""

import ui  # noqa: F401  (first, to keep pygame from printing its greeting)
