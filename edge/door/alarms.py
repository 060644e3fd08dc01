"""The alarms of readers and panels, in the log and in the door's status."""

from collections.abc import Callable, Sequence

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.devices.readers import Alarm, Device
from edge.door.doorway import DoorStatus


class AlarmLog:
    def __init__(self, log: Callable[[Entry], None]) -> None:
        self._log = log
        self._logged: dict[Device, Alarm | None] = {}

    def note_changes(self, devices: Sequence[Device]) -> None:
        for device in devices:
            alarm = device.alarm
            before = self._logged.get(device)
            if alarm == before:
                continue
            if alarm:
                self._log(Entry(Kind.DOOR, outcome=Event(alarm), detail=device.problem))
            else:
                self._log(Entry(Kind.DOOR, outcome=Event.ALARM_CLEARED, detail=before))
            self._logged[device] = alarm


def with_alarms(status: DoorStatus, devices: Sequence[Device]) -> DoorStatus:
    alarms = filter(None, (status.alarm, *(device.alarm for device in devices)))
    return status._replace(alarm=", ".join(dict.fromkeys(alarms)) or None)
