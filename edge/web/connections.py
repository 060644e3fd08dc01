"""Keeps connections that ask for nothing from taking the place of those that do."""

import asyncio
from enum import IntEnum

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS = 64  # an address keeps this many while any of them is waiting for its client


class _Waiting(IntEnum):
    """What a client has yet to do. The first loses least if its connection is closed."""

    TO_CLOSE = 0
    TO_ASK = 1
    TO_SEND_THE_BODY = 2
    TO_READ_THE_ANSWER = 3


class YieldingProtocol(H11Protocol):
    """uvicorn counts a connection from its start, and by itself waits for a first request or a body for ever."""

    _heard_at = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._heard_at = self.loop.time()
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, self.timeout_keep_alive_handler)
        if len(self.connections) > MAX_CONNECTIONS:
            self._make_room()

    def data_received(self, data: bytes) -> None:
        self._heard_at = self.loop.time()
        super().data_received(data)

    def _make_room(self) -> None:
        others = [each for each in self.connections if isinstance(each, YieldingProtocol) and each is not self]
        if waiting := [each for each in others if each._waiting is not None]:
            longest = min(waiting, key=lambda each: (each._waiting, each._heard_at))
            self.connections.discard(longest)
            longest.transport.abort()

    @property
    def _waiting(self) -> _Waiting | None:
        """Gives None while it is the server's turn."""
        if self.transport.is_closing():  # TLS waits half a minute for the client to close too
            return _Waiting.TO_CLOSE
        if self.transport.get_write_buffer_size():
            return _Waiting.TO_READ_THE_ANSWER
        if self.cycle is None or self.cycle.response_complete:
            return _Waiting.TO_ASK
        return _Waiting.TO_SEND_THE_BODY if self.cycle.more_body else None
