"""The state of play in words, for the window and for a bot's console alike."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from tanks.scene import Owner
from tanks.session import Session
from world import BOT_IP


class Mood(Enum):
    CALM = auto()
    GOOD = auto()
    BAD = auto()


class Status(NamedTuple):
    headline: str
    detail: str = ""
    mood: Mood = Mood.CALM
    #: Worth a banner across the battlefield.
    is_news: bool = False


def name_of(session: Session, owner: Owner) -> str:
    if owner == session.identity.owner:
        return "You"
    ip, port = owner
    return f"Bot {port}" if ip == BOT_IP else f"{ip}:{port}"


def describe(session: Session) -> Status:
    if session.snapshot is None:
        detail = f"No map yet; {session.bytes_received:,} bytes received."
        if session.last_error:
            detail += f" Last error: {session.last_error}"
        return Status("Connected: press Enter to start", detail)
    if outcome := session.referee.outcome:
        return _result(session, outcome.winner, "Press Enter for another round.")
    if session.identity.owner is None:
        ip, port = session.local
        return Status(
            "No tank here is yours",
            f"None belongs to {ip} {port}. Press Enter to ask for one, or wait for the next round.",
        )
    if session.mine is None or not session.mine.health:
        return Status("Destroyed", "Watching until the next round.", Mood.BAD, is_news=True)
    if sum(tank.health > 0 for tank in session.snapshot.tanks) == 1:
        return Status("Waiting for an opponent", "Enter asks the server to start.")
    return Status("Last tank standing wins", "Enter asks the server to start.")


def _result(session: Session, winner: Owner | None, detail: str) -> Status:
    if winner is None:
        return Status("Draw", f"No tank is left. {detail}", is_news=True)
    if winner == session.identity.owner:
        return Status("You win!", f"Last tank standing. {detail}", Mood.GOOD, is_news=True)
    return Status(f"{name_of(session, winner)} wins", detail, Mood.BAD, is_news=True)


def link_summary(session: Session) -> str:
    """How we and this server understand each other."""
    finder = session.finder
    parts = [f"dialect: {finder.dialect}" + (" (untested)" if finder.is_guess else "")]
    if session.identity.caveat:
        parts.append(f"own tank {session.identity.caveat}")
    if session.last_error:
        parts.append(f"last error: {session.last_error}")
    return " · ".join(parts)
