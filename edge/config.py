"""The settings of `kiosk.toml`. The copy in `firmware_config` explains each."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from msgspec import Meta, field

from edge.bundle.manifest import Calibration, Record, Share
from edge.toml import read_settings

INSTALLED = Path("/etc/facelatch/kiosk.toml")

Gpio = Annotated[int, Meta(ge=2, le=27)]
Port = Annotated[int, Meta(ge=0, le=65535)]
Pixels = Annotated[int, Meta(ge=120, le=4096)]
Radix = Literal["decimal", "hex"]
CardFormatName = Literal["26-bit", "34-bit", "35-bit", "37-bit", "37-bit-no-facility"]
Liveness = bool | Literal["passive", "turn"] | None


class CameraSettings(Record, frozen=True):
    source: Annotated[str, Meta(min_length=1)] | Annotated[int, Meta(ge=0)] = 0
    size: tuple[Pixels, Pixels] = (640, 480)
    sensor_size: tuple[Pixels, Pixels] | None = None
    rotate: Literal[0, 90, 180, 270] = 0
    mirrored: bool = False
    fixed: bool = True  # False for one that moves, and so has no doorway to learn
    password_file: str | None = None  # the password of an rtsp:// source


class ReaderSettings(Record, frozen=True):
    path: str
    notation: Literal["decimal", "hex", "facility:card"] | None = None  # by default, what it types is the badge
    reversed: bool = False  # it gives the last byte first
    bytes: Annotated[int, Meta(ge=1, le=16)] = 4  # the least that a card has, for a reversal

    def __post_init__(self) -> None:
        if self.reversed and self.notation not in ("decimal", "hex"):
            raise ValueError('reversed needs the notation "decimal" or "hex"')


class ClaimSettings(Record, frozen=True):
    badge_readers: tuple[str | ReaderSettings, ...] = ()
    keypads: tuple[str, ...] = ()
    roster_notation: Radix = "hex"  # the notation into which a reader's decimal or hex is turned

    @property
    def readers(self) -> list[ReaderSettings]:
        return [ReaderSettings(each) if isinstance(each, str) else each for each in self.badge_readers]


class BusSettings(Record, frozen=True):
    """The settings of one end of an OSDP bus."""

    port: Annotated[str, Meta(pattern=r"^/[ -~]{1,200}\Z")]
    address: Annotated[int, Meta(ge=0, le=126)] = 0
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600


class OsdpReaderSettings(BusSettings, frozen=True):
    formats: tuple[CardFormatName, ...] = ("26-bit",)
    serial_numbers: bool = False  # a card of whole bytes is one number, in the roster's notation

    def __post_init__(self) -> None:
        _check_formats(self.formats)


class PanelSettings(BusSettings, frozen=True):
    format: CardFormatName = "26-bit"  # the format for a claim that came without bits
    deliver_seconds: Annotated[float, Meta(ge=0.1, le=5)] = 1.5
    answer_seconds: Annotated[float, Meta(ge=0.1, le=20)] = 3


class WiegandSettings(Record, frozen=True):
    d0: Gpio
    d1: Gpio
    formats: tuple[CardFormatName, ...] = ("26-bit",)
    keypad: Literal["4-bit", "8-bit", "26-bit", "26-bit-bcd"] | None = None
    chip: Annotated[str, Meta(pattern=r"^/[ -~]{1,200}\Z")] | None = None  # None is the chip of a Pi's header

    def __post_init__(self) -> None:
        _check_formats(self.formats)
        if {"34-bit", "35-bit"} <= set(self.formats):
            raise ValueError("formats cannot have both 34-bit and 35-bit: a 35-bit card that loses a bit would pass")
        if self.keypad_sends_cards and "26-bit" in self.formats:
            raise ValueError("formats cannot have 26-bit when the keypad sends that too: a PIN would pass for a badge")

    @property
    def keypad_sends_cards(self) -> bool:
        return self.keypad in ("26-bit", "26-bit-bcd")


def _check_formats(formats: tuple[CardFormatName, ...]) -> None:
    if {"37-bit", "37-bit-no-facility"} <= set(formats):
        raise ValueError("formats cannot have both 37-bit ones: nothing on a card tells them apart")


class LockSettings(Record, frozen=True):
    relay: Gpio | None = None  # without a relay the lock is simulated
    active_high: bool = True
    seconds: Annotated[float, Meta(ge=0.1, le=30)] = 4
    exit_button: Gpio | None = None
    contact: Gpio | None = None
    held_open_seconds: Annotated[float, Meta(ge=1, le=3600)] = 30
    remote_unlock: bool = False

    def __post_init__(self) -> None:
        pins = [pin for pin in (self.relay, self.exit_button, self.contact) if pin is not None]
        if len(set(pins)) < len(pins):
            raise ValueError("relay, exit_button and contact need different pins")
        if pins and self.relay is None:
            raise ValueError("exit_button and contact need a relay")


class AttemptSettings(Record, frozen=True):
    liveness: Liveness = None  # None is on for a camera, and off for a recording
    learning: bool = True  # the door learns from each person's visits
    t_r: Share | None = None
    look_seconds: Annotated[float, Meta(ge=0, le=20)] = 2.5
    hint_seconds: Annotated[float, Meta(ge=0, le=20)] = 1.5
    turn_seconds: Annotated[float, Meta(ge=1, le=20)] = 6
    lockout_attempts: Annotated[int, Meta(ge=1, le=100)] = 5
    lockout_seconds: Annotated[float, Meta(ge=1, le=86_400)] = 300


class DoorbellSettings(Record, frozen=True):
    """Attempts without a badge, and what starts them."""

    button: Gpio | None = None
    mqtt_button: bool = False
    linger_seconds: Annotated[float, Meta(ge=0.5, le=60)] | None = None
    unlock: bool = False

    def __post_init__(self) -> None:
        if self.button is None and not self.mqtt_button and self.linger_seconds is None:
            raise ValueError("nothing rings: set button, mqtt_button or linger_seconds")


class MqttSettings(Record, frozen=True):
    host: Annotated[str, Meta(min_length=1)]
    username: str
    password_file: str
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    ca_file: str | None = None
    name: Annotated[str, Meta(pattern=r"^[a-z0-9_]{1,40}\Z")] = "door"
    tls: bool = True

    def __post_init__(self) -> None:
        if self.ca_file and not self.tls:
            raise ValueError("ca_file has no use with tls = false: remove one of the two")

    @property
    def port_in_use(self) -> int:
        return self.port or (8883 if self.tls else 1883)


class ScreenSettings(Record, frozen=True):
    enabled: bool = True
    port: Port = 8080
    language: Annotated[str, Meta(pattern=r"^[A-Za-z]{2,3}\Z")] = "en"


class BackupSettings(Record, frozen=True):
    enabled: bool = True
    folder: str | None = None  # None is `backups` in the state folder
    keep: Annotated[int, Meta(ge=1, le=366)] = 7


class SoundSettings(Record, frozen=True):
    enabled: bool = False
    device: Annotated[str, Meta(pattern=r"^[ -~]{1,200}\Z")] = "default"
    volume: Annotated[int, Meta(ge=1, le=100)] = 100
    words_per_minute: Annotated[int, Meta(ge=80, le=450)] = 175
    # None is the language's own voice.
    voice: Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_+-]{0,39}\Z")] | None = None


class RemoteSettings(Record, frozen=True):
    """The admin pages and the API on another address than loopback, which takes TLS."""

    address: str
    names: Annotated[tuple[str, ...], Meta(min_length=1)]
    certificate: str
    key: str
    port: Port = 8443

    @property
    def host_names(self) -> list[str]:
        """The names, without the scheme, port or path that may have been copied from a browser."""
        return [re.sub(r"^\w+://|(:\d+)?(/.*)?$", "", name.strip().lower()) for name in self.names]


class Config(Record, frozen=True):
    role: Literal["door", "office"] = "door"  # an office has the pages, and no camera or lock
    state: str | None = None
    threads: Annotated[int, Meta(ge=1, le=16)] | None = None  # None for as many as were fastest at the install
    log_days: Annotated[float, Meta(ge=1, le=3660)] = 90
    clock_set_file: str | None = None
    camera: CameraSettings = field(default_factory=CameraSettings)
    claims: ClaimSettings = field(default_factory=ClaimSettings)
    lock: LockSettings = field(default_factory=LockSettings)
    attempts: AttemptSettings = field(default_factory=AttemptSettings)
    screen: ScreenSettings = field(default_factory=ScreenSettings)
    sound: SoundSettings = field(default_factory=SoundSettings)
    backups: BackupSettings = field(default_factory=BackupSettings)
    remote_admin: RemoteSettings | None = None
    mqtt: MqttSettings | None = None
    osdp_reader: OsdpReaderSettings | None = None
    wiegand: WiegandSettings | None = None
    panel: PanelSettings | None = None
    doorbell: DoorbellSettings | None = None

    def __post_init__(self) -> None:
        lock = self.lock
        wiegand = self.wiegand
        if wiegand and len({wiegand.d0, wiegand.d1} - {lock.relay, lock.exit_button, lock.contact}) < 2:
            raise ValueError("wiegand.d0, wiegand.d1 and the lock need different pins")
        if self.panel and self.osdp_reader and self.panel.port == self.osdp_reader.port:
            raise ValueError("panel and osdp_reader need different ports: a bus has one controller")
        if self.panel and lock.remote_unlock and lock.relay is None:
            raise ValueError("remote_unlock needs a relay: it has no card to give the panel")
        if self.doorbell:
            self._check_doorbell(self.doorbell)

    def _check_doorbell(self, doorbell: DoorbellSettings) -> None:
        taken = (
            self.lock.relay,
            self.lock.exit_button,
            self.lock.contact,
            *((self.wiegand.d0, self.wiegand.d1) if self.wiegand else ()),
        )
        if doorbell.button is not None and doorbell.button in taken:
            raise ValueError("doorbell.button needs a pin of its own")
        if doorbell.mqtt_button and self.mqtt is None:
            raise ValueError("doorbell.mqtt_button needs [mqtt]")
        if doorbell.unlock and self.attempts.liveness in (False, "turn"):
            raise ValueError('doorbell.unlock needs the passive check: set liveness to true or "passive"')

    @property
    def unlocks_by_face_alone(self) -> bool:
        return self.doorbell is not None and self.doorbell.unlock

    @property
    def badges_in_hex(self) -> bool:
        """Whether any reader's numbers are turned into hex."""
        respelt = any(each.notation in ("decimal", "hex") for each in self.claims.readers)
        serial_numbers = self.osdp_reader is not None and self.osdp_reader.serial_numbers
        return self.claims.roster_notation == "hex" and (respelt or serial_numbers)


def t_r_in_force(calibration: Calibration, config: Config, *overrides: float | None) -> float:
    """The first override that is set, else the config's, else the bundle's."""
    return next(each for each in (*overrides, config.attempts.t_r, calibration.t_r) if each is not None)


def load_config(path: Path | None) -> Config:
    """With no path, it reads the installed file if this user may read it, and otherwise gives the defaults."""
    if path is None and not os.access(INSTALLED, os.R_OK):
        return Config()
    return read_settings(path or INSTALLED, Config)


def state_folder(named: str | Path | None, config: Config) -> Path:
    """The one that is named, else the config's, else the user's."""
    if chosen := named or config.state:
        return Path(chosen)
    return platformdirs.user_state_path("facelatch")
