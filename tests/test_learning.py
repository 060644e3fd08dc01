"""The figures of docs/accuracy.md for relatives, regulars, children and ageing, on the eval halves."""

import pytest

from benchmarks import learning
from edge.bundle.reader import Bundle


@pytest.fixture(scope="module")
def measure(recommended, shared):
    door = learning.Door(Bundle.read(recommended))
    return lambda what, **options: what(door, shared / "data", "eval", **options)


@pytest.mark.slow
def test_a_week_of_visits_keeps_most_relatives_out_who_passed_before(measure):
    found = measure(learning.relatives, every=2)
    assert found.share("relatives' attempts, after") <= 0.005 < found.share("relatives' attempts, on the first")


def test_regulars_are_let_in_at_once_and_strangers_are_not(measure):
    found = measure(learning.regulars)
    assert found.share("regulars") >= 0.97 and found.share("strangers") <= 0.001


def test_children_are_told_apart_and_known_again(measure):
    found = measure(learning.children)
    assert found.share("other children's captures, under six") <= 0.002
    assert found.share("other children's captures, from 6") <= 0.001
    assert found.share("own captures within two years, from 6") >= 0.75


def test_a_face_is_followed_through_the_years(measure):
    found = measure(learning.ageing)
    assert found.share("first captures") >= 0.6 and found.share("strangers") <= 0.001


def test_fifty_slow_steps_neither_displace_the_owner_nor_let_another_in(measure):
    found = measure(learning.slow_steps, every=4)
    assert (found.share("the owner's"), found.share("the stranger's")) == (1, 0)
