"""What a program can learn by a function: only what its droid sees, carries or has on its map."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from droids import examples
from droids.game import maps
from droids.game.catalogue import CATALOGUE, LEVEL_NAMES
from droids.game.realm import Realm, describe, load_of, weapons
from droids.game.state import TICKS_PER_SECOND, Droid, Fortress, Item, Message, Sight
from droids.language import words
from droids.language.errors import RunError
from droids.language.values import List, Record, Value, as_whole, make_list, make_record, show

#: A crowd larger than this would not fit in a list.
MOST_SEEN = 100


class Eyes(NamedTuple):
    realm: Realm
    fortress: Fortress
    droid: Droid


def describe_item(item: Item) -> Value:
    weight = CATALOGUE[item.kind].weight
    return make_record(
        {
            "id": item.id,
            "kind": item.kind,
            "weight": weight,
            "charge": round(item.charge),
            "armed": item.armed,
        }
    )


def describe_sight(sight: Sight, fortress: int, **more: Value) -> Value:
    exits = make_list(
        make_record({"direction": way, "room": to.room}) for way, to in sight.exits.items()
    )
    fields: dict[str, Value] = {"number": sight.number, "fortress": fortress, "name": sight.name}
    fields |= {"class": sight.kind, "size": sight.size, "date": sight.date / TICKS_PER_SECOND}
    return make_record({**fields, "exits": exits, **more})


def describe_message(message: Message) -> Value:
    return make_record(
        {
            "from": message.author,
            "colours": message.colours,
            "value": message.value,
            "program": message.program,
        }
    )


def _me(eyes: Eyes) -> Value:
    droid = eyes.droid
    seen = describe(droid, droid)
    fields = seen.fields if isinstance(seen, Record) else {}
    abroad = droid.owner != eyes.fortress.number
    return make_record(
        {
            **fields,
            "room": droid.room,
            "home": droid.owner,
            "abroad": abroad,
            "load": load_of(droid),
        }
    )


def _room(eyes: Eyes, number: Value = None) -> Value:
    realm, fortress, droid = eyes
    if number is None:
        room = fortress.rooms[droid.room]
        realm.look_around(fortress, droid)
        return describe_sight(
            maps.sight_of(fortress, room), fortress.number, dark=realm.is_blind(room, droid)
        )
    sight = droid.map.get(fortress.number, {}).get(as_whole(number, "a room's number"))
    return describe_sight(sight, fortress.number) if sight else None


def _droids(eyes: Eyes, only_enemies: bool = False) -> Value:
    seen = eyes.realm.droids_seen(eyes.fortress, eyes.droid)
    eyes.droid.mind.debt += len(seen) // 2
    wanted = [other for other in seen if not only_enemies or other.colours != eyes.droid.owner]
    return make_list(describe(other, eyes.droid) for other in wanted[:MOST_SEEN])


def _has(eyes: Eyes, what: Value) -> Value:
    kind = words.SYMBOLS.find(show(what))
    if kind != "weapon" and kind not in CATALOGUE:
        raise RunError(
            f"has needs an object's name{words.nearest(show(what), words.ITEMS.spellings)}"
        )
    return bool(weapons(eyes.droid) if kind == "weapon" else eyes.realm.carries(eyes.droid, kind))


def _messages(eyes: Eyes) -> Value:
    room = eyes.fortress.rooms[eyes.droid.room]
    return make_list(
        map(describe_message, () if eyes.realm.is_blind(room, eyes.droid) else room.messages)
    )


def _fortress(eyes: Eyes) -> Value:
    own = eyes.fortress
    if eyes.droid.owner != own.number:
        return None
    fields: dict[str, Value] = {
        "number": own.number,
        "name": own.name,
        "ore": own.ore,
        "rooms": len(own.rooms),
        "raids": own.raids_won,
    }
    return make_record({**fields, "level": LEVEL_NAMES[own.level], "experience": own.experience})


def _new_players(eyes: Eyes) -> Value:
    present = [p.number for p in eyes.realm.players(eyes.fortress) if p.state == "active"][:1000]
    eyes.droid.mind.debt += len(present)
    before, eyes.droid.players_seen = eyes.droid.players_seen, present
    return not set(present) <= set(before)


def _random(eyes: Eyes, among: Value) -> Value:
    count = len(among.items) if isinstance(among, List) else as_whole(among, "random's value")
    if count < 1:
        raise RunError("random has nothing to choose from")
    choice = eyes.realm.world.roll(count)
    return among.items[choice] if isinstance(among, List) else choice + 1


def _example(eyes: Eyes, name: Value) -> Value:
    if (source := examples.SOURCES.get(words.fold(show(name)[:40]))) is None:
        raise RunError(f"the examples are {', '.join(examples.SOURCES)}")
    return source


SENSES: dict[str, Callable[..., Value]] = {
    "me": _me,
    "room": _room,
    "rooms": lambda eyes: make_list(eyes.droid.map.get(eyes.fortress.number, ())),
    "droids": _droids,
    "enemies": lambda eyes: _droids(eyes, only_enemies=True),
    "objects": lambda eyes: make_list(
        map(
            describe_item,
            eyes.realm.items_seen(eyes.fortress.rooms[eyes.droid.room], eyes.droid)[:MOST_SEEN],
        )
    ),
    "carried": lambda eyes: make_list(map(describe_item, eyes.droid.items)),
    "has": _has,
    "doors": lambda eyes: make_list(
        [
            make_record({"fortress": door.to_fortress, "room": door.to_room})
            for door in eyes.fortress.doors
            if door.room == eyes.droid.room
        ][:MOST_SEEN]
    ),
    "messages": _messages,
    "fortress": _fortress,
    "new_players": _new_players,
    "time": lambda eyes: eyes.fortress.tick / TICKS_PER_SECOND,
    "random": _random,
    "example": _example,
}
