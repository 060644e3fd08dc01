"""A sitting that the door holds for one administrator. Its photos are in memory, and only while their page is open."""

import secrets
import threading
from typing import Generic

from edge.door.guided import S, Sit
from edge.door.kiosk import Kiosk
from edge.errors import EnrolmentError

UNWATCHED_SECONDS = 5  # the camera stops if the page has not asked for this long how far it is
UNCONFIRMED_SECONDS = 600


class Capture(Generic[S]):
    def __init__(self, kiosk: Kiosk, sitter: S) -> None:
        self.id = secrets.token_urlsafe()
        self.phase = sitter.phase
        self._kiosk = kiosk
        self._request: Sit[S] | None = Sit(sitter)
        self._timer: threading.Timer | None = None
        self._cancel_in(UNWATCHED_SECONDS)
        kiosk.requests.put(self._request)

    @property
    def needs_the_camera(self) -> bool:
        request = self._request
        return request is not None and not request.answer.done()

    def result(self) -> S | None:
        """Gives None while the door is still at it. Asking keeps the capture alive."""
        request = self._request
        faults = self._kiosk.status.state.faults
        if request is None or request.answer.cancelled():
            raise EnrolmentError("the door's photos were dropped, because nobody was watching: take them again")
        if request.answer.done() and (request.sitter.complete or not faults):
            self._cancel_in(UNCONFIRMED_SECONDS)
            return request.sitter
        if faults:
            self.cancel()
            raise EnrolmentError(f"the door could not finish: {'; '.join(faults)}")
        self._cancel_in(UNWATCHED_SECONDS)
        return None

    def cancel(self) -> None:
        request = self._request
        self._request = None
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
