import msgspec
import pytest

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.devices.panel import PanelAnswer
from edge.devices.readers import Alarm
from edge.matching.policy import Outcome


@pytest.mark.parametrize("words", [Outcome, Alarm, PanelAnswer])
def test_whatever_a_device_or_a_decision_says_is_an_event(words):
    assert set(words) <= set(Event)


def test_an_entry_of_another_release_keeps_its_words():
    entry = msgspec.msgpack.decode(msgspec.msgpack.encode({"kind": "lift", "outcome": "called"}), type=Entry)
    assert (entry.kind, entry.outcome) == ("lift", "called")
    assert entry.kind not in list(Kind) and entry.outcome not in list(Event)
    assert msgspec.json.decode(msgspec.json.encode(entry))["outcome"] == "called"
