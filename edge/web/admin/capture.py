"""Photos that the door takes for one administrator. They are in memory, and only while their page is open."""

import secrets
import threading

from edge.door.guided import PHOTOS, TakePhotos
from edge.door.kiosk import Kiosk
from edge.door.machine import Phase
from edge.errors import EnrolmentError
from edge.matching.sample import Sample

UNWATCHED_SECONDS = 5  # after which the camera stops, if the page has not asked how far it is
UNCONFIRMED_SECONDS = 600


class Capture:
    def __init__(self, kiosk: Kiosk) -> None:
        self.id, self._kiosk = secrets.token_urlsafe(), kiosk
        self._request: TakePhotos | None = TakePhotos()
        self._timer: threading.Timer | None = None
        self._cancel_in(UNWATCHED_SECONDS)
        kiosk.requests.put(self._request)

    @property
    def needs_the_camera(self) -> bool:
        request = self._request
        return request is not None and not request.answer.done()

    def samples(self) -> list[Sample] | None:
        """None while the door is still at it. Asking keeps the capture alive."""
        request, faults = self._request, self._kiosk.status.state.faults
        if request is None or request.answer.cancelled():
            raise EnrolmentError("the door's photos were dropped, because nobody was watching: take them again")
        if not request.answer.done() and not faults:
            self._cancel_in(UNWATCHED_SECONDS)
            return None
        guided = request.answer.result() if request.answer.done() else None
        if guided and guided.complete:
            self._cancel_in(UNCONFIRMED_SECONDS)
            return guided.samples
        self.cancel()
        cause = "; ".join(faults) or (guided and guided.hint) or "time ran out"
        raise EnrolmentError(f"the door got {len(guided.samples) if guided else 0} of {PHOTOS} good photos: {cause}")

    @property
    def progress(self) -> str:
        state = self._kiosk.status.state
        if state.phase != Phase.ENROLLING:
            return "Waiting for the door."
        advice = f"{state.hint}, {state.hint.advice}" if state.hint else "look at the door's camera"
        return f"{state.captures} of {PHOTOS} photos taken: {advice}."

    def cancel(self) -> None:
        request, self._request = self._request, None
        if request:
            request.answer.cancel()
        if self._timer:
            self._timer.cancel()

    def _cancel_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, self.cancel)
        self._timer.daemon = True
        self._timer.start()
