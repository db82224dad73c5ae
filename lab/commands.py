"""The commands that end in a report. Each returns the exit status."""

from __future__ import annotations

import argparse

from lab import files, terminal
from lab.checks import SUITES, Plan, check
from lab.classfile import Group, read_class
from lab.client.stage import Operator, default_address
from lab.matrix import examine
from lab.results import CannotRun
from lab.subject import Target
from net.address import Address
from net.loop import Loop
from tanks.directory_client import fetch_servers

#: A directory may list thousands; a class is not that large.
MOST_GROUPS = 100


def run(loop: Loop, args: argparse.Namespace) -> int:
    if args.command == "cases":
        for case in (case for suite in SUITES.values() for case in suite.cases):
            print(f"{case.id:<27}{case.title}")
        return 0
    plan = Plan([name for names in args.case for name in names.split(",")], args.slow)
    return _matrix(loop, args, plan) if args.command == "matrix" else _check(loop, args, plan)


def _check(loop: Loop, args: argparse.Namespace, plan: Plan) -> int:
    files.check_writable(args.json, args.junit, args.html)
    plan.cases(args.command)
    if args.command == "client":
        plan.operator = Operator(args.keys, args.run_list, terminal.say, terminal.ask)
        host, port = default_address(args.run or "")
        args.address = Address(args.host or host, port if args.port is None else args.port)
    report = check(loop, args.command, Target(args.address, args.run), plan, terminal.progress)
    terminal.summary(report)
    if args.json:
        files.write(args.json, files.as_json(report))
    if args.junit:
        files.write(args.junit, files.as_junit(report))
    if args.html:
        files.write(args.html, files.page("report.html", report=report))
    return int(bool(report.counts["fail"]))


def _matrix(loop: Loop, args: argparse.Namespace, plan: Plan) -> int:
    files.check_writable(args.html, args.csv)
    for case_id in plan.only:
        role = case_id.partition(".")[0]
        if role not in SUITES:
            raise CannotRun(f"give the case with its role, such as server.{case_id}")
        Plan([case_id]).cases(role)
    if args.classfile:
        groups = read_class(args.classfile)
    else:
        servers = dict.fromkeys(fetch_servers(loop, args.directory))
        groups = [Group(str(server), {"server": Target(server)}) for server in servers]
    if not 0 < len(groups) <= MOST_GROUPS:
        raise CannotRun(f"there are {len(groups)} groups; the matrix takes 1 to {MOST_GROUPS}")
    matrix = examine(loop, groups, plan, terminal.say)
    files.write(args.html, files.page("matrix.html", matrix=matrix))
    files.write(args.csv, matrix.as_csv(), "utf-8-sig")  # the BOM tells Excel that it is UTF-8
    terminal.say(f"Wrote {args.html} and {args.csv}")
    if any(report.counts["fail"] for report in matrix.reports.values()):
        return 1
    return CannotRun.exit_status if matrix.troubles else 0
