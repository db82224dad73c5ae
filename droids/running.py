"""A fortress running in real time: its ticks, its saves, its news, and its place on the network."""

from __future__ import annotations

import logging
import secrets
from collections import deque
from contextlib import ExitStack
from pathlib import Path

from droids import saving
from droids.game import doors
from droids.game.founding import new_world
from droids.game.realm import News, Realm
from droids.game.state import TICKS_PER_SECOND, Order, World
from droids.game.ticking import tick
from droids.mail import Mailer
from droids.network import journal_file, links
from droids.network.hosting import freeze_all
from droids.network.node import Node
from droids.network.sockets import Port
from droids.reloading import ProgramFiles
from net.address import ALL_INTERFACES, LOOPBACK, Address
from net.cli import Failure
from net.loop import Loop, clock
from net.timers import Metronome, Throttle

log = logging.getLogger(__name__)

FASTEST = 8
AUTOSAVE_SECONDS = 15.0
NEWS_KEPT = 200
#: Long enough for the last datagrams to be acknowledged.
FAREWELL_SECONDS = 0.4


def _found(path: Path, name: str) -> World:
    key = secrets.token_bytes(links.KEY_BYTES)
    world = new_world(links.number_of(key), name, secrets.randbits(63))
    world.key = key
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        journal_file.create(path, world.number)
        saving.write_privately(path, saving.encode(world))
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from None
    return world


class Game:
    def __init__(self, loop: Loop, path: Path, name: str | None) -> None:
        world = saving.read(path) if path.exists() else _found(path, name or "Player")
        world.own.name = name or world.own.name
        world.life = secrets.randbits(40)
        self.path = path
        self.realm = Realm(world)
        self.speed = 1
        #: With nobody watching, the fortress mails its alarms and recalls its lost droids.
        self.windows = 0
        self.now = clock()
        self.programs = ProgramFiles(world, self.order, self.post)
        self._loop = loop
        self._news: deque[News] = deque(maxlen=NEWS_KEPT)
        self._news_count = 0
        self._alarms = Throttle(3, 0.2)
        self._mailer = Mailer(loop, lambda text: self.post(News("notice", "", text)))
        self._resources = ExitStack()
        disk, self._why_offline = journal_file.open_for(path, world, self._resources)
        self.node = Node(self.realm, disk, loop.timers, self.now) if disk else None
        freeze_all(self.realm)
        self._beats = Metronome(self.now, 1 / TICKS_PER_SECOND)
        self._chores = Metronome(self.now, 1.0)
        self._autosaves = Metronome(self.now, AUTOSAVE_SECONDS)
        self._timer = loop.timers.at(self._beats.next, self._beat)

    def join(self, master: Address, secret: bytes) -> None:
        if self.node is None:
            raise Failure(f"{self.path} can be played offline only: {self._why_offline}")
        port = self._resources.enter_context(
            Port(self._loop, Address(LOOPBACK if master.is_loopback else ALL_INTERFACES, 0))
        )
        endpoint = self.node.join(
            secret, port.transmit, secrets.token_bytes, self._save_with_the_others
        )
        port.serve(endpoint)
        port.keep_calling(master, lambda why: self.post(News("error", "", why)))

    def __enter__(self) -> Game:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._timer.cancel()
        if failure:  # the world may be half way through a change; the last save is whole
            self._resources.close()
            return
        saved = self.save()
        if self.node and self.realm.border:
            self.node.retire(clock())
            until = clock() + FAREWELL_SECONDS
            while clock() < until:
                self._loop.run_once(0.02)
        self._resources.close()
        if not saved:
            raise Failure(self._news[-1].text)

    @property
    def standing(self) -> str:
        if self.node is None or self.realm.border is None:
            return ""
        return " · online" if self.node.is_connected else " · calling the master"

    # Time

    def _beat(self, now: float) -> None:
        self.now = now
        self._beats.beat(now)
        self._timer.set(self._beats.next)
        for _ in range(self.speed):
            if self.node is None or self.node.may_tick(now):
                tick(self.realm)
            if clock() > self._beats.next:  # slower than asked for is better than a frozen window
                break
        if self.node:
            self.node.attend(now, recalls=not self.windows)
        while self.realm.news:
            self._take(self.realm.news.popleft(), now)
        if self._chores.beat(now):
            self.programs.check()
        if self._autosaves.beat(now):
            self.save()

    def _take(self, news: News, now: float) -> None:
        if news.kind == "alarm" and not self._alarms.allows(now):
            return
        self.post(news)
        if news.kind == "mail" or (news.kind == "alarm" and not self.windows):
            self._mailer.send(news.line, now)

    # News

    def post(self, news: News) -> None:
        self._news.append(news)
        self._news_count += 1
        log.info("%s", news.line)

    def news_since(self, count: int) -> tuple[list[News], int]:
        fresh = self._news_count - count
        return list(self._news)[-fresh:] if fresh else [], self._news_count

    # The player's wishes

    def order(self, order: Order) -> None:
        world = self.realm.world
        for fortress in world.fortresses.values():
            if droid := fortress.droids.get(order.droid):
                doors.obey(self.realm, fortress, droid, order)
                return
        away = world.own.abroad.get(order.droid)
        if away and order.kind != "recall" and self.is_out_of_touch(order.droid):
            self.post(News("error", away.droid.name, "it is out of touch, so that was not sent"))
        elif away:
            self.realm.send(world.own, away.host, order)

    def is_out_of_touch(self, droid_id: str) -> bool:
        node = self.node
        return not node or not node.is_connected or node.visits.is_lost(droid_id, self.now)

    def recall(self, droid_id: str) -> str:
        own = self.realm.world.own
        if droid_id in own.droids:
            return "It is at home."
        if droid_id in own.abroad and self.node is None:
            return f"It must stay frozen: {self._why_offline}."
        if droid_id in own.abroad and self.node:
            self.node.visits.want_back(droid_id)
        self.order(Order(droid_id, "recall"))
        return "It is being recalled."

    def save(self, path: Path | None = None) -> bool:
        try:
            saving.write_privately(path or self.path, saving.encode(self.realm.world))
        except OSError as error:
            self.post(News("error", "", f"cannot save {path or self.path}: {error.strerror}"))
            return False
        return True

    def save_together(self) -> str:
        if self.node is None or not self.node.is_connected:
            return "You are not joined to a master."
        return (
            "Asking everyone to save." if self.node.cut.begin(clock()) else "Wait a little first."
        )

    def _save_with_the_others(self) -> None:
        path = self.path.with_stem(self.path.stem.removesuffix("-together") + "-together")
        if self.save(path):
            self.post(
                News("notice", "", f"Everyone has saved. To come back to this moment, open {path}.")
            )
