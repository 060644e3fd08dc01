"""Photos that an administrator at the site's owner takes with this door's camera."""

from collections import deque

from edge.door.capture import Capture
from edge.door.guided import GuidedCapture
from edge.door.kiosk import Kiosk
from edge.door.machine import Phase
from edge.errors import EnrolmentError
from edge.site.sharing.calls import Photo, Sit, Sitting


class OfficeSittings:
    """It runs on the thread that keeps in step with the site. The photos are forgotten as soon as they are sent."""

    def __init__(self, kiosk: Kiosk) -> None:
        self._kiosk = kiosk
        self._begun: deque[str] = deque(maxlen=1000)  # so that a call which the server plays again starts no camera
        self._capture: Capture[GuidedCapture] | None = None

    def __call__(self, call: Sit) -> Sitting:
        if call.id not in self._begun and not call.stop:
            if self._capture and self._capture.needs_the_camera:
                return Sitting(call.id, problem="the door is taking somebody else's photos: try again in a minute")
            self._begun.append(call.id)
            self._capture = Capture(self._kiosk, GuidedCapture())
        if (capture := self._capture) is None or call.id != self._begun[-1]:
            return Sitting(call.id, problem="the door's photos are gone: take them again")
        answer = Sitting(call.id, problem="it was cancelled") if call.stop else self._progress(call.id, capture)
        if answer.photos or answer.problem:
            capture.cancel()
            self._capture = None
        return answer

    def _progress(self, sitting: str, capture: Capture[GuidedCapture]) -> Sitting:
        try:
            if guided := capture.result():
                return Sitting(
                    sitting, photos=tuple(Photo.of(each.face.region) for each in guided.photos() if each.face)
                )
        except EnrolmentError as error:
            return Sitting(sitting, problem=str(error))
        state = self._kiosk.status.state
        return Sitting(sitting, state.captures, state.hint) if state.phase == Phase.ENROLLING else Sitting(sitting)
