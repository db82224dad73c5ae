"""The standings, in words."""

from __future__ import annotations

from collections.abc import Sequence

from snakes.rules import Snake, winner


def ranked(snakes: Sequence[Snake]) -> list[Snake]:
    return sorted(snakes, key=lambda snake: -snake.score)


def shown_name(snake: Snake) -> str:
    return "".join(filter(str.isprintable, snake.name)).strip() or "(no nick)"


def verdict(snakes: Sequence[Snake], me: Snake | None = None) -> str:
    best = winner(snakes)
    if best is None:
        return "No winner"
    return "You win!" if best is me else f"{shown_name(best)} wins"


def scoreline(snakes: Sequence[Snake]) -> str:
    scores = ", ".join(f"{shown_name(snake)} {snake.score}" for snake in ranked(snakes))
    return f"{verdict(snakes)} ({scores})"
