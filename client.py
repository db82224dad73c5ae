"""The Tanciņi client: a pygame window, or with --bot and --list no window at all."""

from __future__ import annotations

import argparse
from pathlib import Path

import protocol
import ui
from net import cli, console
from net.address import Address, parse_address
from net.loop import Loop, clock
from net.traffic import recording
from protocol import Dialect
from tanks.autopilot import Autopilot
from tanks.bot import Level
from tanks.directory_client import ask_for_servers
from tanks.remote import Preferences

WINDOW_SIZE = (1120, 786)


def parse_arguments() -> argparse.Namespace:
    parser = cli.Parser(
        description="The Tanciņi client. With no HOST it opens a menu.",
        epilog="Arrows drive, WASD turn the turret, Space fires, Enter starts, Esc leaves.",
    )
    add = parser.add_argument
    add("address", nargs="*", metavar="HOST[:PORT]", help="the game server (default port: 1337)")
    add(
        "--directory",
        type=cli.address(protocol.DIRECTORY_PORT),
        metavar="HOST[:PORT]",
        help="the directory of servers (default port: 1336)",
    )
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--local", action="store_true", help="play against bots on a server of your own")
    mode("--list", action="store_true", help="print the directory's servers and exit")
    mode("--bot", action="store_true", help="let a bot play, with no window")
    add(
        "--dialect",
        choices=["auto", "underscore", "space"],
        default="auto",
        help="send ^G_U$ or ^G U$ (default: find out)",
    )
    parser.add_log_option()

    args = parser.parse_intermixed_args()
    typed = " ".join(args.address)
    default_port = protocol.DIRECTORY_PORT if args.list else protocol.GAME_PORT
    try:
        args.address = parse_address(typed, default_port) if args.address else None
    except ValueError as error:
        parser.error(str(error))
    if args.list and not (args.directory or args.address):
        parser.error("--list needs --directory HOST[:PORT]")
    if args.bot and not args.address:
        parser.error("--bot needs the server's HOST[:PORT]")
    if args.local and args.address:
        parser.error("--local starts its own server and takes no HOST")
    return args


def list_servers(loop: Loop, directory: Address, preferences: Preferences) -> None:
    def show(servers: list[Address]) -> None:
        for host, port in servers:
            print(host, port)
        loop.stop()

    def fail(why: str) -> None:
        raise cli.Failure(why)

    ask_for_servers(loop, directory, show, fail, preferences.traffic)
    loop.run()


def run_bot(loop: Loop, address: Address, preferences: Preferences) -> None:
    autopilot = Autopilot(loop, address, preferences, Level.NORMAL)
    loop.run()
    autopilot.leave()


def play(loop: Loop, args: argparse.Namespace, preferences: Preferences) -> None:
    ui.require_pygame()
    from tanks.screens.app import App
    from tanks.screens.menu import MenuScreen
    from tanks.screens.play import PlayScreen
    from ui.window import Window

    with Window("Tanciņi", WINDOW_SIZE) as window:
        app = App(window, loop, preferences, Path(__file__).resolve().parent)
        window.push(MenuScreen(app, str(args.address or "")))
        if args.address or args.local:
            window.push(PlayScreen(app, args.address, quit_on_leaving=not args.local))

        while window.screens and loop.running:
            window.read_input(clock())  # keys become commands, and are sent
            loop.run_once(window.time_to_spare(clock()))  # maps arrive, if any have come
            window.draw_if_due(clock())  # the newest one is drawn


def main() -> None:
    args = parse_arguments()
    console.start()
    with Loop() as loop, recording(args.log, "tanks", "client") as traffic:
        loop.stop_on_signals()
        dialect = None if args.dialect == "auto" else Dialect[args.dialect.upper()]
        preferences = Preferences(dialect, traffic)
        if args.list:
            list_servers(loop, args.directory or args.address, preferences)
        elif args.bot:
            run_bot(loop, args.address, preferences)
        else:
            play(loop, args, preferences)


if __name__ == "__main__":
    cli.run(main)
