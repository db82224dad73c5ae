"""The Tanciņi game server: one thread, non-blocking sockets, one select() loop."""

from __future__ import annotations

import argparse
import logging
from random import Random

import protocol
from net import child, cli, console
from net.address import Address, typeable_addresses
from net.connection import Connection
from net.listener import Listener
from net.loop import Loop, clock
from net.timers import Throttle
from net.traffic import recording
from protocol import Command, Dialect, Framer, Kind, ProtocolError
from tanks import mapfile
from tanks.directory_client import Announcer
from tanks.lobby import Lobby
from tanks.room import Options, Player
from world import Tank

log = logging.getLogger("server")


class Client:
    """One connection: turns its bytes into commands for its room."""

    def __init__(self, connection: Connection, lobby: Lobby, offer_extensions: bool) -> None:
        self.connection = connection
        self.lobby = lobby
        self.name = f"{connection.peer.host} {connection.peer.port}"  # from getpeername()
        self.framer = Framer(protocol.CLIENT_FRAME_LIMIT)
        self.complaints = Throttle(burst=10, per_second=1)
        self.player = Player(connection, Tank(*connection.peer))
        lobby.admit(self.player, clock())
        if offer_extensions:
            connection.send(protocol.OFFER)

    def received(self, data: bytes) -> None:
        now = clock()
        commands: list[Command] = []
        for kind, frame in self.framer.feed(data):
            if kind is Kind.FRAME:
                try:
                    command = protocol.parse_command(frame)
                except ProtocolError as error:
                    self.reject(frame, str(error), now)
                    continue
                if command is protocol.END:
                    self.connection.close("sent E")
                    break
                commands.append(command)
            elif kind is not Kind.TEXT:
                self.reject(frame, kind.value, now)
        self.lobby.obey(self.player, commands, now)

    def reject(self, frame: bytes, why: str, now: float) -> None:
        if self.complaints.allows(now):
            log.warning("%s: rejected %s: %s", self.name, protocol.excerpt(frame), why)

    def closed(self, reason: str) -> None:
        log.info("%s left: %s", self.name, reason)
        self.lobby.dismiss(self.player)


def parse_arguments() -> argparse.Namespace:
    parser = cli.Parser(description="The Tanciņi game server.")
    parser.add_listen_options(protocol.GAME_PORT)
    add = parser.add_argument
    add(
        "--map",
        default=mapfile.DEFAULT_MAP,
        metavar="FILE|NAME",
        help=f"a map file, or one of {', '.join(mapfile.built_in_names())} (default: %(default)s)",
    )
    for flag, least, most, default, meaning in (
        ("--room-size", 1, 256, 16, "players in one room; more open another"),
        ("--bots", 0, 64, 0, "bots in each open room, on top of its players"),
        ("--rate", 1, 200, 20, "maps a second while something changes"),
        ("--max-clients", 1, 1_000_000, 1000, "connections in all"),
    ):
        number = cli.whole_number(least, most)
        add(flag, type=number, default=default, metavar="N", help=f"{meaning} (default: {default})")
    add(
        "--directory",
        type=cli.address(protocol.DIRECTORY_PORT),
        metavar="HOST[:PORT]",
        help="keep this server listed in a directory",
    )
    add("--plain", action="store_true", help="never offer extensions to the protocol")
    add(
        "--dialect",
        choices=["space", "underscore"],
        default="space",
        help="start maps with '^M 3 2' (the default) or '^M_3 2'",
    )
    parser.add_log_option()
    child.add_parent_option(parser)
    return parser.parse_args()


def room_options(args: argparse.Namespace) -> Options:
    try:
        arena = mapfile.load(args.map)
    except mapfile.MapError as error:
        raise cli.Failure(error) from None
    if args.bots >= len(arena.reachable):
        raise cli.Failure(
            f"{args.map} holds {len(arena.reachable)} tanks: "
            f"{args.bots} bots leave no cell for a player"
        )
    return Options(arena, args.room_size, args.bots, args.rate, Dialect[args.dialect.upper()])


def greet(listener: Listener, lobby: Lobby) -> None:
    arena = lobby.options.arena
    log.info(
        "listening on %s: map %s (%dx%d), rooms of %d, at most %d clients",
        *(listener.address, arena.name, arena.terrain.width, arena.terrain.height),
        *(lobby.seats, listener.max_clients),
    )
    for address in typeable_addresses(listener.address):
        where = "this machine" if address.is_loopback else "other machines"
        log.info("from %s: python client.py %s", where, address)


def main() -> None:
    args = parse_arguments()
    options = room_options(args)
    console.start()
    with Loop() as loop, recording(args.log, "tanks", "server") as traffic:
        loop.stop_on_signals()
        lobby = Lobby(options, loop.timers, Random())

        def welcome(connection: Connection) -> Client:
            return Client(connection, lobby, offer_extensions=not args.plain)

        address = Address(args.host, args.port)
        with Listener(loop, address, welcome, args.max_clients, traffic) as listener:
            greet(listener, lobby)
            child.report_to_parent(loop, args.parent, listener.address)
            if args.directory:
                Announcer(loop, args.directory, listener.address)

            while loop.running:
                loop.serve_sockets()  # select() until the next deadline; accept, read, write
                loop.run_timers()  # the rooms that are due: move the world, send the maps
                loop.reap()  # forget the clients that were closed on the way
    log.info("stopped")


if __name__ == "__main__":
    cli.run(main)
