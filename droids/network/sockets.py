"""The one UDP socket behind an endpoint."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Callable

from droids.network.links import LONGEST_DATAGRAM, SILENCE_SECONDS, Endpoint
from net.address import Address, is_ipv4
from net.dial import look_up
from net.listener import cannot_listen
from net.loop import READ, Loop, clock

DATAGRAMS_PER_PASS = 64
RECEIVE_BUFFER = 1024 * 1024
LOOK_UP_AGAIN_SECONDS = 30.0


class Port:
    def __init__(self, loop: Loop, address: Address) -> None:
        self._loop = loop
        self._sock = socket.socket(type=socket.SOCK_DGRAM)
        try:
            self._sock.bind(address)
        except OSError as error:
            self._sock.close()
            raise cannot_listen(address, error) from None
        self._sock.setblocking(False)
        self._sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
        self.address = Address(*self._sock.getsockname())

    def __enter__(self) -> Port:
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.unwatch(self._sock)
        self._sock.close()

    def serve(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._loop.watch(self._sock, READ, self._read)

    def transmit(self, address: Address, datagram: bytes) -> None:
        with contextlib.suppress(OSError):  # to the layer above, that is one more loss
            self._sock.sendto(datagram, address)

    def _read(self, events: int) -> None:
        for _ in range(DATAGRAMS_PER_PASS):
            try:
                datagram, address = self._sock.recvfrom(LONGEST_DATAGRAM + 1)
            except OSError:
                return
            self._endpoint.receive(Address(*address), datagram, clock())

    def keep_calling(self, master: Address, complain: Callable[[str], object]) -> None:
        loop = self._loop

        def resolved(ip: str | None) -> None:
            if ip is None:
                complain(f"no host has the name {master.host}; trying again in a while")
                loop.after(LOOK_UP_AGAIN_SECONDS, lambda now: self.keep_calling(master, complain))
                return
            call = self._endpoint.call(Address(ip, master.port), clock())
            why = f"no answer from the master at {master}: it is not running, "
            why += "a firewall stops UDP, or its secret is not ours"
            loop.after(
                SILENCE_SECONDS, lambda now: call.is_up or complain(f"{why}. Still calling.")
            )

        if is_ipv4(master.host):
            resolved(master.host)
        else:
            loop.in_worker(lambda: look_up(master.host), resolved)
