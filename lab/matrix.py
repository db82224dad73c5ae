"""The whole class: every group against the cases, and every client against every server."""

from __future__ import annotations

import csv
import io
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from lab import pairing
from lab.checks import SUITES, Plan, check
from lab.classfile import Group
from lab.client.stage import Operator
from lab.pairing import Pairing
from lab.results import CannotRun, Report
from net.console import printable
from net.loop import Loop


@dataclass
class Matrix:
    groups: list[str]
    #: By group and role.
    reports: dict[tuple[str, str], Report] = field(default_factory=dict)
    #: Why a check could not run, by group and role.
    troubles: dict[tuple[str, str], str] = field(default_factory=dict)
    #: By the client's group and the server's.
    pairings: dict[tuple[str, str], Pairing] = field(default_factory=dict)

    @property
    def servers(self) -> list[str]:
        return list(dict.fromkeys(server for _, server in self.pairings))

    @property
    def cases(self) -> list[tuple[str, str, str]]:
        """The role, id and title of each case that some group was given."""
        run = {result.id for report in self.reports.values() for result in report.results}
        return [
            (role, c.id, c.title)
            for role, suite in SUITES.items()
            for c in suite.cases
            if c.id in run
        ]

    def verdict(self, group: str, role: str, case_id: str) -> str:
        return self.reports.get((group, role), Report(role, "")).verdict(case_id).value

    def as_csv(self) -> str:
        out = io.StringIO()
        rows = [
            [
                "group",
                *(f"client on {server}" for server in self.servers),
                *(case for _, case, _ in self.cases),
                "notes",
            ]
        ]
        for group in self.groups:
            cells = [self.pairings[group, server] for server in self.servers]
            rows.append(
                [
                    group,
                    *(
                        f"{answer} ({basis})" + (reason and f": {reason}")
                        for answer, basis, reason in cells
                    ),
                    *(self.verdict(group, role, case) for role, case, _ in self.cases),
                    "; ".join(
                        f"{role}: {why}"
                        for (name, role), why in self.troubles.items()
                        if name == group
                    ),
                ]
            )
        csv.writer(out).writerows([[_inert(cell) for cell in row] for row in rows])
        return out.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)


def examine(loop: Loop, groups: list[Group], plan: Plan, say: Callable[[str], object]) -> Matrix:
    """One program at a time, since every group's will want port 1337."""
    matrix = Matrix([group.name for group in groups])
    for group in groups:
        for role, target in group.targets.items():
            only = [case for case in plan.only if case.startswith(role + ".")]
            if plan.only and not only:
                continue
            own = replace(plan, only=only, operator=Operator(group.keys, group.list_command))
            try:
                report = matrix.reports[group.name, role] = check(
                    loop, role, target, own, lambda r: None
                )
                news = ", ".join(f"{count} {verdict}" for verdict, count in report.counts.items())
            except CannotRun as why:
                news = matrix.troubles[group.name, role] = str(why)
            say(f"{group.name}, {role}: {news}")
    logging.getLogger("lab.tap").disabled = True
    for host in groups:
        for group in groups if "server" in host.targets else ():
            cell = matrix.pairings[group.name, host.name] = _pair(loop, matrix, group, host)
            say(f"{group.name} on {host.name}: {cell.answer} ({cell.basis}) {cell.reason}")
    return matrix


def _pair(loop: Loop, matrix: Matrix, group: Group, host: Group) -> Pairing:
    server = matrix.reports.get((host.name, "server"))
    if server is None:
        return Pairing("unknown", "inferred", "the server could not be checked")
    client, own_server = (matrix.reports.get((group.name, role)) for role in ("client", "server"))
    played = pairing.play(loop, group, host, client, server) if client else None
    # A client that steers may still be blind, which only its own check can tell.
    if (
        played
        and played.answer == "yes"
        and (why := pairing.why_maps_fail(client, own_server, server))
    ):
        return Pairing("no", "inferred", f"its tank moved, but {why}")
    return played or pairing.infer(client, own_server, server)
