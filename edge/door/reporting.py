"""Tells Home Assistant what the door does."""

from edge.access.entries import Entry
from edge.devices.mqtt import HomeAssistant
from edge.door.doorway import DoorStatus
from edge.door.kiosk import Notice
from edge.door.machine import State


def report(home: HomeAssistant, notice: Notice) -> None:
    match notice:
        case State():
            home.report_faults(notice.faults)
            home.report_camera(
                working=not notice.starting and not any(each.startswith("camera") for each in notice.faults)
            )
        case DoorStatus():
            home.report_door(unlocked=notice.unlocked, is_open=notice.open, alarm=bool(notice.alarm))
        case Entry():
            home.report_event(notice.outcome, notice.person)
