"""Pulses are simulated: no reader and no GPIO chip is involved."""

import itertools
import queue
import sys
import time
from contextlib import nullcontext

import gpiod
import msgspec
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from edge.access.card_formats import FORMATS, decode, encode
from edge.access.credentials import BadgeRead, Typed
from edge.config import Config, WiegandSettings
from edge.devices.wiegand_frames import FrameDecoder, Misread, Pulse, frames_of
from edge.door.machine import Phase
from edge.store.log_filter import Filter

WIDEST = [  # every list of formats that the config allows is within one of these
    ("26-bit", middle, longest) for middle in ("34-bit", "35-bit") for longest in ("37-bit", "37-bit-no-facility")
]


@st.composite
def cards(draw):
    formats = draw(st.sampled_from(WIDEST))
    name = draw(st.sampled_from(formats))
    facility, card = (draw(st.integers(0, 2 ** len(part) - 1)) for part in FORMATS[name][1:3])
    badge = f"{facility}:{card}" if FORMATS[name].facility else str(card)
    return formats, badge, encode(badge, name)


def pulses(*frames, apart=0.002):
    numbers = itertools.count(1)
    return [
        Pulse(bit, 2 * second + place * apart, next(numbers))
        for second, bits in enumerate(frames)
        for place, bit in enumerate(bits)
    ]


def read(train, **options):
    decoder = FrameDecoder(WiegandSettings(23, 24, **options))
    return [each for each in map(decoder.read, frames_of([*train, None])) if each and not isinstance(each, Misread)]


def flipped(bits, place):
    return bits[:place] + "10"[int(bits[place])] + bits[place + 1 :]


def keys(text, width):
    codes = ["0123456789*#".index(each) for each in text]
    return [f"{code:04b}" if width == 4 else f"{15 - code:04b}{code:04b}" for code in codes]


@pytest.mark.parametrize(
    ("name", "badge", "bits"),
    [
        ("26-bit", f"{0xD4}:{0x1B81}", f"1{0xD41B81:024b}0"),  # these two are from Civintec's CN56 manual
        ("34-bit", f"{0x89D4}:{0x1B81}", f"1{0x89D41B81:032b}1"),
        ("35-bit", "0:0", "0" * 34 + "1"),
        ("35-bit", "2048:1", "1" + "0" + f"{2048:012b}{1:020b}" + "0"),
        ("37-bit", "1:2", "1" + f"{1:016b}{2:019b}" + "0"),
        ("37-bit-no-facility", str(2**17), "1" + f"{2**17:035b}" + "0"),  # the middle bit counts in both halves
    ],
)
def test_known_cards(name, badge, bits):
    assert (decode(bits, [name]), encode(badge, name)) == (badge, bits)


def test_a_badge_is_never_cut_to_fit():
    assert encode("8106606", "26-bit") == encode("123:45678", "26-bit") is not None
    assert [encode(each, "26-bit") for each in ("256:1", "1:65536", str(2**24), "4A1B2C3")] == [None] * 4
    assert encode("1:2", "37-bit-no-facility") is None


@seed(1)
@settings(max_examples=150)
@given(cards(), st.sampled_from([0.0002, 0.002, 0.02]), st.sampled_from([None, "4-bit", "8-bit"]))
def test_a_card_is_read_and_every_single_flipped_or_lost_bit_is_refused(card, apart, keypad):
    formats, badge, bits = card
    options, train = {"formats": formats, "keypad": keypad}, pulses(bits, apart=apart)
    assert read(train, **options) == [BadgeRead(badge, bits)]
    for place in range(len(bits)):
        assert not read(pulses(flipped(bits, place), apart=apart), **options)
        lost_in_the_kernel = train[:place] + train[place + 1 :]
        assert not read(lost_in_the_kernel, **options)
        lost_on_the_wire = [each._replace(number=number) for number, each in enumerate(lost_in_the_kernel, 1)]
        assert not read(lost_on_the_wire, **options)


def test_34_and_35_bits_cannot_share_a_reader_because_parity_misses_a_lost_bit():
    bits = encode("1234:567890", "35-bit")
    assert any(decode(bits[:place] + bits[place + 1 :], ["34-bit"]) for place in range(35))
    with pytest.raises(ValueError, match="loses a bit"):
        WiegandSettings(23, 24, ("34-bit", "35-bit"))


def test_a_gap_in_the_count_drops_a_frame_whose_parity_holds_and_the_next_is_read():
    bits = encode("1:2", "26-bit")
    train = [each._replace(number=each.number + (each.number > 9)) for each in pulses(bits, bits)]
    assert read(train) == [BadgeRead("1:2", bits)]


@pytest.mark.parametrize("width", [4, 8])
def test_keys_are_typed_and_a_damaged_one_spoils_the_number(width):
    keypad, frames = f"{width}-bit", keys("9*024681#", width)
    assert read(pulses(*frames), keypad=keypad) == [Typed("024681")] and not read(pulses(*frames))
    last = frames[-2]
    lost = [last[:place] + last[place + 1 :] for place in range(width)]
    for damaged in lost + ([flipped(last, place) for place in range(8)] if width == 8 else []):
        assert not read(pulses(*frames[:-2], damaged, frames[-1]), keypad=keypad)


def test_a_pin_that_comes_as_a_card_is_never_a_badge():
    assert read(pulses(encode("7:1001", "26-bit")), keypad="26-bit", formats=()) == [Typed("1001")]
    bcd = encode(f"{0x02}:{0x4681}", "26-bit")
    assert read(pulses(bcd), keypad="26-bit-bcd", formats=("34-bit",)) == [Typed("024681")]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"wiegand": {"d0": 23, "d1": 24, "keypad": "26-bit"}}, "PIN would pass"),
        ({"wiegand": {"d0": 23, "d1": 23}}, "different pins"),
        ({"wiegand": {"d0": 17, "d1": 23}, "lock": {"relay": 17}}, "different pins"),
        ({"osdp_reader": {"port": "/a", "formats": ["37-bit", "37-bit-no-facility"]}}, "tells them apart"),
        ({"osdp_reader": {"port": "/a"}, "panel": {"port": "/a"}}, "different ports"),
        ({"panel": {"port": "/a"}, "lock": {"remote_unlock": True}}, "needs a relay"),
    ],
)
def test_settings_that_cannot_work_are_refused(config, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        msgspec.convert(config, Config)


class Lines:
    """Stands in for gpiod's line request."""

    def __init__(self):
        self.bursts, self.numbers, self.seconds = queue.SimpleQueue(), itertools.count(1), itertools.count(1)

    def request(self, path, config, consumer, event_buffer_size):
        self.requested = config, event_buffer_size
        return nullcontext(self)

    def send(self, *frames):
        for bits in frames:
            start, falling = next(self.seconds) * 10**9, gpiod.EdgeEvent.Type.FALLING_EDGE.value
            edges = ((falling, start + n * 10**6, 23 + int(bit), next(self.numbers), 0) for n, bit in enumerate(bits))
            self.bursts.put([gpiod.EdgeEvent(*each) for each in edges])
        while not self.bursts.empty():
            time.sleep(0.01)
        time.sleep(0.2)

    def wait_edge_events(self, timeout):
        if self.bursts.empty():
            time.sleep(timeout)
        return not self.bursts.empty()

    def read_edge_events(self):
        return self.bursts.get()


def test_a_visit_by_card_and_pin(start, office, monkeypatch):
    lines = Lines()
    monkeypatch.setattr(gpiod, "request_lines", lines.request)
    office.roster.set_pin("ada", "246810")
    wiegand = {"d0": 23, "d1": 24, "keypad": "8-bit", "chip": "/simulated"}
    door = start(camera={"source": 0}, wiegand=wiegand)
    lines.send(flipped(encode("0:1001", "26-bit"), 5))
    door.wait(1)
    assert door.kiosk.state.phase == Phase.IDLE and "26 bits" in door.kiosk.status.reader_faults[0]
    lines.send(encode("0:1001", "26-bit"))
    door.until(Phase.PIN)
    lines.send(*keys("246810#", 8))
    assert door.until(Phase.OPEN, Phase.DENIED) == Phase.OPEN and not door.kiosk.status.reader_faults
    assert "246810" not in repr(office.store.log.read(Filter()))
    config, buffered = lines.requested
    assert config[23, 24].edge_detection == gpiod.line.Edge.FALLING and buffered >= 37


def test_a_missing_chip_is_an_alarm(start, tmp_path):
    door = start(camera={"source": 0}, wiegand={"d0": 23, "d1": 24, "chip": str(tmp_path / "gpiochip")})
    time.sleep(0.2)
    assert door.kiosk.status.door.alarm == "reader offline" and "No such file" in door.kiosk.status.reader_faults[0]


def test_a_missing_library_names_its_extra(start, monkeypatch):
    monkeypatch.setitem(sys.modules, "gpiod", None)
    monkeypatch.delitem(sys.modules, "edge.devices.wiegand_reader", raising=False)
    with pytest.raises(ValueError, match=r'pip install ".\[wiegand\]"'):
        start(camera={"source": 0}, wiegand={"d0": 23, "d1": 24})
