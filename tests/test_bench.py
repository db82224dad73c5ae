"""The droid benchmarks do the work that they claim to. Nothing here is timed."""

import itertools

import pytest

from bench import droid_network, droids
from droids.game.checking import check_world
from droids.game.founding import new_world
from droids.game.realm import Realm
from droids.language import library, machine
from droids.language.code import Instruction, Op, Unit, hurry
from droids.language.values import LARGEST_NUMBER, make_list, make_record, size_of, size_of_all
from droids.network import ordering

VALUES = [None, True, False, 0, 3, -7, 0.0, 2.5, 1e-300, LARGEST_NUMBER - 1, 1 - LARGEST_NUMBER]
VALUES += ["", "%9d", "a" * 40, make_list([]), make_list([1, "b" * 20]), make_record({"a": 1})]


def test_the_droid_and_python_run_the_same_loop():
    realm = Realm(new_world(droids.PLAYER, "Me", 1))
    assert droids.in_a_droid(realm, 777, machine.BUDGET) == droids.in_python(777)


@pytest.mark.parametrize("crew", droids.CREWS)
def test_a_crew_stays_busy(crew):
    realm = droids.crowded(droids.CREWS[crew][0], 30)
    droids.shares_of_a_core([realm], 2)
    check_world(realm.world)
    assert (len(realm.world.own.rooms), len(realm.world.own.droids)) == (200, 30)


def test_a_window_beats_send_and_wait_on_the_simulated_clock():
    assert 5 * droid_network.crossing_time(ordering.WINDOW, 0) < droid_network.crossing_time(1, 0)


def test_everyone_joins_the_master_and_hears_of_the_others():
    assert len(droid_network.master_costs(5)) == 3


@pytest.mark.parametrize("symbol", [*library.ARITHMETIC, *library.COMPARISONS])
def test_a_fast_instruction_agrees_with_the_slow_one_or_leaves_it_the_work(symbol):
    op = Op.CALCULATE if symbol in library.ARITHMETIC else Op.BRANCH
    unit = Unit(code=[Instruction(op, 1, 2, (0, 1), symbol, target=9)])
    unit.finish()
    for left, right in itertools.product(VALUES, repeat=2):
        registers = [left, right, "untouched"]
        onward, used = hurry(unit.steps, registers, 0, 1)
        if not used:
            assert registers[2] == "untouched"
        elif op is Op.CALCULATE:
            assert repr(registers[2]) == repr(library.calculate(symbol, left, right))
        else:
            assert onward == (9 if library.compare(symbol, left, right) else 1)


def test_sizes_in_bulk_are_the_sizes_one_by_one():
    assert size_of_all(VALUES) == sum(map(size_of, VALUES)) == make_list(VALUES).size - 1
