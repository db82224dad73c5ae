"""A new world: the player's first room, and three rivals that wait for the first teleport."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from droids import examples
from droids.game import maps, plan
from droids.game.catalogue import LEVEL_STARTS
from droids.game.realm import Realm
from droids.game.state import Fortress, Room, World

#: A raider's first sortie comes this long after the player's own.
_GRACE = "wait: seconds=240\n"


class Rival(NamedTuple):
    name: str
    rooms: int
    #: Each droid's example program, and what it carries.
    crew: list[tuple[str, ...]]
    treasure: list[str]
    traps: list[str]


RIVALS = [
    Rival(
        "Rusty", 5, [("guard",), ("raider", "pistol")], ["repair_kit", "crossbow"], ["banana_skin"]
    ),
    Rival(
        "Ferrum",
        9,
        [
            ("guard", "shotgun"),
            ("guard", "pistol"),
            ("mechanic", "repair_kit"),
            ("raider", "rifle"),
        ],
        ["battery", "machine_gun", "grenade"],
        ["selective_mine", "selective_mine"],
    ),
    Rival(
        "Tungsten",
        14,
        [
            *[("guard", "rifle")] * 3,
            ("mechanic", "repair_kit"),
            ("digger", "drill"),
            ("raider", "heavy_rifle"),
        ],
        ["missile_launcher", "short_radar", "shield"],
        ["selective_mine"] * 4,
    ),
]


def _found(realm: Realm, number: int, name: str) -> Fortress:
    fortress = realm.world.fortresses[number] = Fortress(number, name, {1: Room(1, 0, 0, 12)})
    fortress.rooms[1].items = [
        realm.new_item(kind) for kind in ("dispenser", "drill", "teleporter")
    ]
    return fortress


def new_world(number: int, name: str, seed: int) -> World:
    realm = Realm(World(number, {}, seed % 2**63))
    realm.new_droid(_found(realm, number, name), 1)
    for level, rival in enumerate(RIVALS):
        _settle(realm, _found(realm, level + 1, rival.name), rival, level)
    return realm.world


def dig_at_random(world: World, fortress: Fortress, rooms: int) -> None:
    while len(fortress.rooms) < rooms:
        room = fortress.rooms[1 + world.roll(len(fortress.rooms))]
        with contextlib.suppress(plan.InTheWay):
            corridor = plan.survey_corridor(
                fortress, room, list(plan.HEADINGS)[world.roll(8)], 4 + world.roll(6)
            )
            new = (
                None
                if corridor.leads_to
                else plan.survey_room(fortress, corridor, 6 + world.roll(6))
            )
            plan.add_corridor(fortress, corridor)
            if new:
                plan.add_room(fortress, corridor, new)


def _settle(realm: Realm, fortress: Fortress, rival: Rival, level: int) -> None:
    world = realm.world
    fortress.experience = LEVEL_STARTS[level]
    dig_at_random(world, fortress, rival.rooms)
    for kind in rival.treasure + rival.traps:
        item = realm.new_item(kind)
        item.armed, item.setter = kind in rival.traps, fortress.number
        realm.lay(fortress, item, 2 + world.roll(rival.rooms - 1))
    for program, *carried in rival.crew:
        source = _GRACE * (program == "raider") + examples.SOURCES[program]
        droid = realm.new_droid(fortress, 1 + world.roll(rival.rooms), source)
        droid.name, droid.items = (
            f"{rival.name} {droid.serial}",
            [realm.new_item(kind) for kind in carried],
        )
        maps.learn(
            droid,
            fortress.number,
            [maps.sight_of(fortress, room) for room in fortress.rooms.values()],
        )
