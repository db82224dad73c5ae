"""Droids abroad, and what each failure does to them, on a make-believe network."""

import pytest
from droid_net import Broken, Home, Hub, Net, storm
from msgspec.structs import replace

from droids import saving
from droids.game.state import Door, Order
from droids.network.hosting import MOST_FROM_ONE, Hosting
from droids.network.journal import Journal
from droids.network.messages import Visit
from droids.network.transfers import Transfers


class Trip:
    def __init__(self):
        self.net = net = Net()
        first = Hub(net)
        self.a, self.b = Home(net, first, "A"), Home(net, Hub(net, first), "B")
        net.run(2)

    def send(self, program, *carrying, before=""):
        """A's droid goes to B, and there runs the program."""
        going = f"{before}\nopen: fortress={self.b.number}\ncross\n"
        self.id = self.a.droid(going + program, *carrying).id
        assert self.net.run(10, lambda: self.guest and self.id in self.a.own.abroad)

    @property
    def guest(self):
        return self.b.endpoint and self.b.own.droids.get(self.id)

    @property
    def at_home(self):
        return self.a.own.droids.get(self.id)


@pytest.fixture
def trip():
    return Trip()


def kinds(droid):
    return [item.kind for item in droid.items]


def test_a_loop_goes_on_abroad_from_where_it_was(trip):
    a, b = trip.a, trip.b
    a.droid(
        f"open: fortress={b.number}\nsaid = []\nfor n in range(5)\n"
        "if n == 2 or n == 4 then cross end\nsaid = said + [[n, me().abroad]]\nend\n"
        "call: say=said"
    )
    trip.net.run(10)
    assert "[[1, false], [2, true], [3, true], [4, false], [5, false]]" in a.news


def test_a_droid_arrives_with_what_it_carries_and_comes_home_with_loot_and_the_map(trip):
    trip.b.own.rooms[2].items.append(trip.b.realm.new_item("battery"))
    trip.send(
        "landing = me().room\ngo: direction=E\ntake: what=battery\ndrop: what=glue\n"
        "if landing == 2 then go: direction=W end\ngo: room=landing\ncross",
        "glue",
        "pistol",
    )
    assert kinds(trip.guest) == ["glue", "pistol"]
    assert trip.net.run(40, lambda: trip.at_home)
    trip.net.run(1)
    assert kinds(trip.at_home) == ["pistol", "battery"]
    assert sorted(trip.at_home.map[trip.b.number]) == [1, 2]
    assert "glue" in trip.b.floor()
    assert "battery" not in trip.b.floor()


def test_a_droid_takes_the_door_that_it_has_just_opened_and_not_a_stale_one(trip):
    trip.a.own.doors.append(Door("left by a crash", 1, trip.b.number, 77))
    trip.send("wait: seconds=99")
    assert trip.guest.room in trip.b.own.rooms


def test_its_owner_sees_it_and_reprograms_it_from_afar(trip):
    trip.send("data.secret = 42\nwait: seconds=99")
    trip.a.node.send(trip.b.number, Order(trip.id, "order", "data.more = 1"))
    trip.net.run(2)
    assert "42" in str(trip.a.node.visits.glimpse(trip.id).inspection)
    trip.a.node.send(trip.b.number, Order(trip.id, "program", 'call: say="new " + me().abroad'))
    trip.net.run(2)
    assert "new true" in trip.a.news
    assert "new true" not in trip.b.news


def test_a_guest_that_surrenders_is_captured(trip):
    for room in (1, 2):
        trip.b.droid(
            "while true\nwait\nfor foe in enemies() do reprogram: who=foe end\nend", room=room
        )
    trip.send("surrender", "glue")
    trip.net.run(15)
    assert "D2 was captured abroad." in trip.a.news
    assert (trip.guest.owner, kinds(trip.guest)) == (trip.b.number, ["glue"])
    assert not (trip.a.own.abroad or trip.b.own.guests or trip.at_home)


def test_a_death_abroad_is_told_and_leaves_the_cargo_there(trip):
    for room in (1, 2):
        trip.b.droid("while true\nwait\nwhile enemies() do attack end\nend", "rifle", room=room)
    trip.send("wait: seconds=99", "glue")
    trip.guest.damage = 95
    trip.net.run(15)
    assert "D2 was destroyed abroad." in trip.a.news
    assert trip.b.floor().count("glue") == 1
    assert not (trip.guest or trip.at_home or trip.a.own.abroad)


def test_a_lost_host_gives_up_the_droid_and_its_old_save_is_voided(trip):
    trip.send("wait: seconds=99", "glue")
    trip.b.save()
    trip.b.kill(for_seconds=20)
    assert trip.net.run(15, lambda: trip.at_home)
    assert kinds(trip.at_home) == ["glue"]
    assert trip.at_home.why == "cross: its host was lost, and it was recalled"
    trip.net.run(15, trip.net.check_nothing_is_active_twice)
    assert trip.b.node.is_connected
    assert not (trip.guest or trip.b.own.guests)


def test_a_visit_goes_on_when_the_host_that_was_waited_for_returns(trip):
    trip.a.recalls = False
    trip.send("wait: seconds=99")
    trip.b.save()
    trip.b.kill(for_seconds=15)
    trip.net.run(20)
    assert trip.guest
    said = [line.partition(":")[0] for line in trip.a.news if "touch" in line]
    assert said == ["D2 is out of touch", "D2 is in touch again."]


def test_a_fortress_that_runs_twice_is_told_so(trip):
    copy = Home(trip.net, trip.a.hub, "copy")
    copy.boot(trip.a.saves[0])
    trip.net.run(25)
    for home in (trip.a, copy):
        assert any("running too" in line for line in home.news)


@pytest.mark.parametrize("ambush", [False, True])
def test_a_droid_is_frozen_while_its_home_is_saved_and_never_wakes_in_an_ambush(trip, ambush):
    trip.send("wait: seconds=99")
    room = trip.guest.room
    trip.a.save()
    trip.a.node.retire(trip.net.now)
    trip.net.run(0.4)
    trip.a.kill(for_seconds=20)
    assert not trip.guest
    if ambush:
        trip.b.droid("", "rifle", room=room)
    trip.net.run(26)
    assert (bool(trip.at_home), bool(trip.guest)) == (ambush, not ambush)


def test_a_death_that_a_crash_undid_does_not_come_back_with_an_old_save(trip):
    a = trip.a
    droid = a.droid(f"wait\nopen: fortress={trip.b.number}\ncross")
    a.save()
    a.realm.lift(a.own, droid)
    a.realm.record_destruction(a.own, droid.id)
    a.save()
    a.boot(a.saves[-2])
    assert trip.net.run(10, lambda: droid.id in a.own.abroad)
    a.boot(a.saves[-1])
    assert droid.id in a.own.abroad
    assert droid.id not in a.own.destroyed


def test_what_is_given_after_a_whole_backup_was_put_back_still_arrives(trip):
    a, b = trip.a, trip.b
    for kind in ("glue", "battery"):  # both become the journal's first record
        a.journal.clear()
        a.boot(a.saves[0])
        trip.net.run(2)
        a.node.transfers.hand_over(b.number, 1, [a.realm.new_item(kind)])
        assert trip.net.run(2, lambda: not a.node.journal.unconfirmed)
        assert b.floor().count(kind) == 1


def test_a_name_that_two_players_share_opens_on_neither_until_one_has_gone(trip):
    twin = Home(trip.net, trip.a.hub, "b")
    trip.net.run(2)
    asker = trip.a.droid('open: fortress="B"\ncall: say=open')
    trip.net.run(1)
    assert "bad_address" in trip.a.news
    assert all(str(home.number) in asker.why for home in (twin, trip.b))
    trip.b.kill()
    trip.net.run(7)
    trip.a.droid('open: fortress="B"')
    trip.net.run(2)
    assert [door.to_fortress for door in trip.a.own.doors] == [twin.number]


def test_with_its_master_down_a_fortress_does_not_call_the_others_dead(trip):
    trip.a.hub.kill()
    trip.net.run(6)
    assert [player.state for player in trip.a.node.players()] == ["unknown"]


def test_everyone_resumes_from_a_save_made_together(trip):
    trip.send('wait: seconds=8\ncall: say="on " + me().abroad\ncross', "glue")
    assert trip.a.node.cut.begin(trip.net.now)
    assert trip.net.run(3, lambda: trip.a.together and trip.b.together)
    assert trip.id in saving.decode(trip.a.together).own.abroad
    assert trip.id in saving.decode(trip.b.together).own.guests
    for home in (trip.a, trip.b):
        home.boot(home.together)
    assert trip.net.run(30, lambda: trip.at_home)
    assert "on true" in trip.a.news
    assert kinds(trip.at_home) == ["glue"]


def test_one_fortress_cannot_flood_another_with_guests(trip):
    trip.send("wait: seconds=99")
    for _ in range(MOST_FROM_ONE + 2):
        trip.a.droid("cross\ncall: say=cross\nwait: seconds=99")
    trip.net.run(25)
    assert len(trip.b.own.guests) == MOST_FROM_ONE
    assert trip.a.news.count("refused") == 3


@pytest.mark.parametrize("fault", ["owner", "kind", "twin", "instruction", "program", "room"])
def test_an_unsound_visitor_is_turned_away(trip, fault):
    trip.send("wait: seconds=99", "glue")
    a, b, away = trip.a, trip.b, trip.a.own.abroad[trip.id]
    droid = replace(away.droid, id=f"{a.number}.1.999", items=[])
    item, mind = a.realm.new_item("glue"), droid.mind
    frames = [replace(frame, at=99999) for frame in mind.frames]
    droid = replace(droid, **{
        "owner": {"owner": b.number},
        "kind": {"items": [replace(item, kind="wand")]},
        "twin": {"items": [replace(item, id=b.own.rooms[1].items[1].id)]},
        "instruction": {"mind": replace(mind, frames=frames)},
        "program": {"mind": replace(mind, source="if if")},
        "room": {},
    }[fault])  # fmt: skip
    b.node.hosting.admit(a.number, Visit(50, droid, 77 if fault == "room" else away.room), 0)
    assert list(b.own.guests) == [trip.id]


@pytest.mark.parametrize("seed", range(1, 26))
def test_through_a_storm_nothing_is_lost_or_active_twice(seed):
    _, records = storm(seed)
    assert records["Departed"]


def never_expire(monkeypatch):
    monkeypatch.setattr(Hosting, "check_leases", lambda self, now: None)


def trust_old_saves(monkeypatch):
    opened = Journal.__init__

    def without_catching_up(self, realm, disk):
        realm.world.journal_length = len(disk.records())
        opened(self, realm, disk)

    monkeypatch.setattr(Journal, "__init__", without_catching_up)


def never_repeat(monkeypatch):
    monkeypatch.setattr(Transfers, "repeat", lambda self: self._journal.unconfirmed.clear())


@pytest.mark.parametrize("take_out", [never_expire, trust_old_saves, never_repeat])
def test_the_storm_notices_a_missing_protection(take_out, monkeypatch):
    take_out(monkeypatch)
    with pytest.raises(Broken, match=r"two places|exactly once"):
        for seed in range(1, 200):
            storm(seed)
