"""The journal: every change in who answers for a droid or an object.

A record is on the disk before anyone is told of it, and is applied by the same code whether it
has just been made or an old save is catching up. So any save, however old, ends up agreeing with
what the other machines have been told.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Protocol

import msgspec
from msgspec import Struct

from droids.game import doors
from droids.game.checking import ids_of
from droids.game.realm import Realm
from droids.game.state import Away, Droid, Id, Number
from droids.language.mind import Count
from droids.network.messages import Transfer


class Departed(Struct, tag=True):
    away: Away


class Returned(Struct, tag=True):
    droid: Droid
    room: Count
    #: For the `cross` that it is in the middle of.
    result: str


class Sent(Struct, tag=True):
    to: Number
    transfer: Transfer
    destroyed: list[Id] = []


class Confirmed(Struct, tag=True):
    number: Count


class Received(Struct, tag=True):
    sender: Number
    transfer: Transfer


class Destroyed(Struct, tag=True):
    item: Id


Record = Departed | Returned | Sent | Confirmed | Received | Destroyed
_Receipt = tuple[int, int, frozenset[str]]
_DECODER: msgspec.msgpack.Decoder[Record] = msgspec.msgpack.Decoder(Record)


def _receipt(sender: int, transfer: Transfer) -> _Receipt:
    # With the contents, since a sender restored from a backup uses its numbers again.
    return sender, transfer.number, frozenset(ids_of(transfer.droid, transfer.items))


class Disk(Protocol):
    def records(self) -> Iterable[bytes]: ...

    def append(self, record: bytes) -> None:
        """Returns only once the record would survive a power cut."""


class Journal:
    def __init__(self, realm: Realm, disk: Disk) -> None:
        self.length = 0
        self.unconfirmed: dict[int, Sent] = {}
        self._received: set[_Receipt] = set()
        self._realm = realm
        self._disk = disk
        for data in disk.records():
            self._take(data)

    def has_received(self, sender: int, transfer: Transfer) -> bool:
        return _receipt(sender, transfer) in self._received

    def write(self, record: Record) -> None:
        data = msgspec.msgpack.encode(record)
        self._disk.append(data)
        self._take(data)

    def _take(self, data: bytes) -> None:
        record, world = _DECODER.decode(data), self._realm.world
        self.length += 1
        if isinstance(record, Sent):
            self.unconfirmed[record.transfer.number] = record
        elif isinstance(record, Confirmed):
            self.unconfirmed.pop(record.number, None)
        elif isinstance(record, Received):
            self._received.add(_receipt(record.sender, record.transfer))
        if self.length > world.journal_length:
            self._apply(record)
            world.journal_length = self.length

    def _apply(self, record: Record) -> None:
        realm, own = self._realm, self._realm.world.own
        match record:
            case Departed(away):
                self._erase(ids_of(away.droid))
                own.abroad[away.droid.id] = away
            case Returned(droid, room, result):
                self._erase(ids_of(droid))
                doors.arrive(realm, own, droid, room, result)
            case Sent(_, transfer, destroyed):
                holder = transfer.holder[0] if transfer.holder else None
                self._erase(
                    ids_of(transfer.droid, transfer.items).union(destroyed), but_not_from=holder
                )
                for thing in destroyed:
                    realm.record_destruction(own, thing)
            case Received(_, transfer):
                self._erase(ids_of(transfer.droid, transfer.items))
                self._unpack(transfer)
            case Destroyed(item):
                self._erase({item})
                realm.record_destruction(own, item)

    def _unpack(self, transfer: Transfer) -> None:
        realm, own = self._realm, self._realm.world.own
        away = own.abroad.get(transfer.holder[0]) if transfer.holder else None
        if away and transfer.holder == (away.droid.id, away.epoch):
            away.droid.items += transfer.items
        else:
            for item in transfer.items:
                realm.lay(own, item, transfer.room)
        if droid := transfer.droid:
            droid.home = own.number
            doors.arrive(realm, own, droid, transfer.room, None)

    def _erase(self, ids: Collection[str], but_not_from: str | None = None) -> None:
        """Take these out of the world, wherever an old save may have them."""
        realm = self._realm
        for fortress in realm.world.fortresses.values():
            frozen = [guest.frozen for guest in fortress.guests.values() if guest.frozen]
            fortress.destroyed = [each for each in fortress.destroyed if each not in ids]
            for room in fortress.rooms.values():
                room.items = [item for item in room.items if item.id not in ids]
            for droid in (
                *fortress.droids.values(),
                *frozen,
                *(away.droid for away in fortress.abroad.values()),
            ):
                if droid.id != but_not_from:
                    droid.items = [item for item in droid.items if item.id not in ids]
                if droid.id not in ids:
                    continue
                if droid.id in fortress.droids:
                    realm.lift(fortress, droid)
                fortress.abroad.pop(droid.id, None)
                if fortress.guests.pop(droid.id, None) is None:  # what a guest holds is not ours
                    for item in droid.items:
                        realm.lay(fortress, item, droid.room)
