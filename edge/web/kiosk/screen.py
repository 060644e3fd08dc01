"""The kiosk page, and the one WebSocket that carries its prompts and preview out and its keypad in."""

import asyncio
import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import cv2
import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from edge.access.credentials import Cancel, Choice, Given, Pin, Typed
from edge.arrays import Array
from edge.door.kiosk import Kiosk, Notice
from edge.door.machine import State
from edge.web.kiosk.prompts import View, read_language, view_of
from edge.web.pages import page

_PREVIEW_PIXELS = 360
_PREVIEW_QUALITY = 65
_BUSY_SECONDS = 1 / 12
_IDLE_SECONDS = 1 / 4  # this and the one above are the times between previews
_MAX_SCREENS = 4
_REPEAT_SECONDS = 0.5  # the page takes a silence for an outage
_HUNG_SECONDS = 1.5  # the door's loop counts as hung after this long without a turn
_KEYS: dict[str, Given] = {"cancel": Cancel(), "yes": Choice(True), "no": Choice(False)}


class LiveScreen:
    def __init__(self, kiosk: Kiosk) -> None:
        self._kiosk = kiosk
        self._language = read_language(kiosk.config.screen.language)
        self._view = view_of(kiosk.state, None, self._language)
        self._wakers: list[Callable[[], object]] = []
        kiosk.listeners.append(self._hear)

    def routes(self) -> list[BaseRoute]:
        return [Route("/", self._page), WebSocketRoute("/live", self._connect)]

    def _hear(self, notice: Notice) -> None:
        """It runs on the door's thread, which never waits for a browser."""
        if isinstance(notice, State):
            self._view = view_of(notice, self._view, self._language)
            for wake in tuple(self._wakers):
                with suppress(RuntimeError):  # the server has stopped
                    wake()

    async def _page(self, request: Request) -> Response:
        return page("kiosk.html", code=self._kiosk.config.screen.language, language=self._language)

    async def _connect(self, socket: WebSocket) -> None:
        if len(self._wakers) >= _MAX_SCREENS:
            return await socket.close()
        await socket.accept()
        sender = asyncio.create_task(self._show(socket))
        try:
            while (message := await socket.receive())["type"] == "websocket.receive":
                if given := _given(message.get("text") or ""):
                    self._kiosk.inbox.put(given)
        finally:
            sender.cancel()

    async def _show(self, socket: WebSocket) -> None:
        changed = asyncio.Event()
        loop = asyncio.get_running_loop()
        wake = partial(loop.call_soon_threadsafe, changed.set)
        self._wakers.append(wake)
        view = None
        frame = None
        sent_at = -math.inf
        try:
            while True:
                changed.clear()
                now = self._kiosk.feed.now()
                if now - self._kiosk.stepped_at <= _HUNG_SECONDS:  # or else the view may no longer be true
                    if view != self._view or now - sent_at >= _REPEAT_SECONDS:
                        view = self._view
                        sent_at = now
                        await socket.send_text(self._message(view, now))
                    if frame is not self._kiosk.feed.latest and (frame := self._kiosk.feed.latest):
                        await socket.send_bytes(preview(frame.pixels))
                timer = loop.call_later(_IDLE_SECONDS if self._view.keypad else _BUSY_SECONDS, changed.set)
                await changed.wait()
                timer.cancel()
        except (WebSocketDisconnect, RuntimeError):  # the browser has gone
            pass
        finally:
            self._wakers.remove(wake)

    def _message(self, view: View, now: float) -> str:
        words = self._language.words
        countdown = ""
        if view.deadline is not None:
            countdown = words["seconds"].format(max(math.ceil(view.deadline - now), 0))
        code = self._kiosk.config.screen.language
        offline = self._language.prompts["offline"]
        wording = {"code": code, "words": words, "offline": offline}
        return msgspec.json.encode(msgspec.structs.asdict(view) | {"countdown": countdown, "wording": wording}).decode()


def _given(message: str) -> Given | None:
    if re.fullmatch(r"[0-9]+", message):
        return Typed(message)
    if re.fullmatch(r"pin [0-9]+", message):
        return Pin(message.removeprefix("pin "))
    return _KEYS.get(message)


def preview(pixels: Array) -> bytes:
    if (scale := _PREVIEW_PIXELS / max(pixels.shape)) < 1:
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _PREVIEW_QUALITY])[1].tobytes()
