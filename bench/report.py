"""Printing figures beside their targets."""

from __future__ import annotations

import math
from collections.abc import Sequence

#: Growth counts as linear if ten times as many cost at most this much more apiece.
LINEAR = 1.25


def heading(title: str) -> None:
    print(f"\n{title}", flush=True)


def show(label: str, value: float, unit: str, most: float = math.inf, least: float = 0) -> None:
    target = f"<= {most:g}" if most < math.inf else f">= {least:g}" if least else ""
    verdict = target and ("met" if least <= value <= most else "MISSED")
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"  {label:<62}{figure:>8} {unit:<6}{target:<9}{verdict}".rstrip(), flush=True)


def percentile(samples: Sequence[float], share: float) -> float:
    return sorted(samples)[min(int(len(samples) * share), len(samples) - 1)]
