"""Mail to the fortress's owner, through the owner's own SMTP settings."""

from __future__ import annotations

import re
import smtplib
import ssl
from collections.abc import Callable
from email.message import EmailMessage
from email.utils import formatdate
from typing import Any

from net.loop import Loop
from net.timers import Throttle
from ui.settings import Settings, Value, home

BURST, MINUTES_BETWEEN = 3, 10
SMTP_SECONDS = 20
_DEFAULTS: dict[str, Value] = {
    "mail.host": "",
    "mail.port": 587,
    "mail.starttls": True,
    "mail.user": "",
    "mail.password": "",
    "mail.to": "",
    "mail.from": "",
}


def _check(name: str, value: Any) -> str | None:
    if (
        name in ("mail.to", "mail.from")
        and value
        and not re.fullmatch(r"[\w.+=-]+@[\w.-]+", value, re.ASCII)
    ):
        return f"{name} must be one address, such as anna@example.org"
    return "a port is from 1 to 65535" if name == "mail.port" and not 0 < value < 65536 else None


class Mailer:
    def __init__(self, loop: Loop, report: Callable[[str], object]) -> None:
        self._loop = loop
        self._report = report
        self._settings = Settings(home() / "droids.toml", _DEFAULTS, _check)
        self._allowance = Throttle(BURST, 1 / (60 * MINUTES_BETWEEN))
        self._apologies = Throttle(1, 1 / 60)
        if self._settings.problem:
            report(self._settings.problem)

    def send(self, text: str, now: float) -> None:
        """The text goes into the body and nowhere else."""
        settings = self._settings
        if not (settings["mail.host"] and settings["mail.to"]):
            if self._apologies.allows(now):
                self._report(f"Not mailed, since {settings.path} sets no mail up: {text}")
        elif self._allowance.allows(now):
            self._loop.in_worker(lambda: self._deliver(text), self._report)
        elif self._apologies.allows(now):
            self._report(f"Not mailed: the limit is one mail in {MINUTES_BETWEEN} minutes.")

    def _deliver(self, text: str) -> str:
        settings, message = self._settings, EmailMessage()
        to, sender = settings["mail.to"], settings["mail.from"] or settings["mail.to"]
        message["Subject"], message["Date"] = "News from your fortress", formatdate()
        message["To"], message["From"] = to, sender
        message.set_content(text, cte="base64")
        try:
            with smtplib.SMTP(
                settings["mail.host"], settings["mail.port"], "localhost", SMTP_SECONDS
            ) as smtp:
                if settings["mail.starttls"]:
                    smtp.starttls(context=ssl.create_default_context())
                if settings["mail.user"]:
                    smtp.login(settings["mail.user"], settings["mail.password"])
                smtp.send_message(message, sender, [to])
        except (OSError, ValueError) as error:
            return f"Mail through {settings['mail.host']} failed: {error}"
        return f"Mailed {to}."
