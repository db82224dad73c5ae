"""Mail to the fortress's owner, through the owner's own SMTP settings."""

from __future__ import annotations

import ipaddress
import re
import smtplib
import ssl
from collections.abc import Callable
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from typing import Any

from net.loop import Loop
from net.timers import Throttle
from ui.settings import Settings, Value, home

BURST, MINUTES_BETWEEN = 3, 10
SMTP_SECONDS = 20
#: A server on this port speaks TLS from the first byte, with no STARTTLS.
TLS_PORT = 465
_DEFAULTS: dict[str, Value] = {
    "mail.host": "",
    "mail.port": 587,
    "mail.starttls": True,
    "mail.user": "",
    "mail.password": "",
    "mail.to": "",
    "mail.from": "",
}
_ADDRESS = re.compile(r"[\w'+=-]+(\.[\w'+=-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII)


def _is_host(text: str) -> bool:
    try:
        return bool(re.fullmatch(r"[\w.-]+", text) or ipaddress.IPv6Address(text))
    except ValueError:
        return False


def _check(name: str, value: Any) -> str | None:
    if name in ("mail.to", "mail.from") and value and not _ADDRESS.fullmatch(value):
        return f"{name} must be one address, such as anna@example.org"
    if name == "mail.host" and value and not _is_host(value):
        return "mail.host must be only a name or an address; the port goes in mail.port"
    if name in ("mail.user", "mail.password") and not value.isascii():
        return f"{name} must be ASCII, with no accents"  # smtplib can send nothing else
    return "a port is from 1 to 65535" if name == "mail.port" and not 0 < value < 65536 else None


def _cause(error: Exception) -> str:
    """On one line, and without Python's brackets and quotes."""
    parts = error.args
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        (parts,) = error.recipients.values()
    elif isinstance(error, smtplib.SMTPResponseException):
        parts = error.smtp_code, error.smtp_error
    else:
        parts = (getattr(error, "strerror", None) or error,)
    text = " ".join(p.decode(errors="replace") if isinstance(p, bytes) else str(p) for p in parts)
    return " ".join(text.split())[:300]


class Mailer:
    def __init__(self, loop: Loop, report: Callable[[str], object]) -> None:
        self._loop = loop
        self._report = report
        self._settings = settings = Settings(home() / "droids.toml", _DEFAULTS, _check)
        self._allowance = Throttle(BURST, 1 / (60 * MINUTES_BETWEEN))
        self._apologies = Throttle(1, 1 / 60)
        missing = [name for name in ("mail.host", "mail.to") if not settings[name]]
        problem = settings.problem
        if settings["mail.password"] and not settings["mail.user"]:
            problem = f"{settings.path}: mail.user is missing, and mail.password needs it"
        elif len(missing) == 1:
            problem = f"{settings.path}: {missing[0]} is missing"
        if problem:
            report(problem)
        self._why_not = "has a mistake" if problem else "sets no mail up" if missing else ""

    def send(self, text: str, now: float) -> None:
        """The text goes into the body and nowhere else."""
        if self._why_not:
            if self._apologies.allows(now):
                self._report(f"Not mailed, since {self._settings.path} {self._why_not}: {text}")
        elif self._allowance.allows(now):
            self._loop.in_worker(lambda: self._deliver(text), self._report)
        elif self._apologies.allows(now):
            self._report(
                f"Not mailed: the limit is {BURST} mails, then one in {MINUTES_BETWEEN} minutes."
            )

    def _deliver(self, text: str) -> str:
        settings, message = self._settings, EmailMessage()
        to, sender = settings["mail.to"], settings["mail.from"] or settings["mail.to"]
        message["Subject"], message["Date"] = "News from your fortress", formatdate()
        message["To"], message["From"] = to, sender
        message["Message-ID"] = make_msgid(domain=sender.partition("@")[2])
        # In base64, no line of the text can pass for a header or a command.
        message.set_content(text.encode(errors="replace").decode(), cte="base64")
        try:
            with self._connect() as smtp:
                if settings["mail.starttls"] and not isinstance(smtp, smtplib.SMTP_SSL):
                    smtp.starttls(context=ssl.create_default_context())
                if settings["mail.user"]:
                    smtp.login(settings["mail.user"], settings["mail.password"])
                smtp.send_message(message, sender, [to])
        except (OSError, ValueError) as error:
            return f"Mail through {settings['mail.host']} failed: {_cause(error)}"
        return f"Mailed {to}."

    def _connect(self) -> smtplib.SMTP:
        host, port = self._settings["mail.host"], self._settings["mail.port"]
        if port == TLS_PORT:
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(host, port, "localhost", timeout=SMTP_SECONDS, context=context)
        return smtplib.SMTP(host, port, "localhost", SMTP_SECONDS)
