"""The NATS server, as a store of sealed values and a queue of sealed reports. Nothing here trusts it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from itertools import islice
from typing import TypeVar

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js.errors import NotFoundError, ServiceUnavailableError
from nats.js.kv import KeyValue

from edge.errors import ServerError
from edge.site.sharing.server_address import Server

T = TypeVar("T")

_TIMEOUT_SECONDS = 5
_KEPT_SECONDS = 7 * 86_400  # of a report; the owner asks again for what it has missed
_AT_ONCE = 16  # requests, each of up to a megabyte


class Broker:
    def __init__(self, client: Client, site: str) -> None:
        self._client, self._js = client, client.jetstream(timeout=_TIMEOUT_SECONDS)
        self._bucket, self._stream, self._subject = (
            f"facelatch_{site}",
            f"facelatch_{site}_log",
            f"facelatch.{site}.log",
        )
        self._kv: KeyValue

    @property
    def is_connected(self) -> bool:
        return self._client.is_connected

    async def require_jetstream(self) -> None:
        await self._js.account_info()

    async def open(self, *, create: bool) -> None:
        try:
            await self._js.stream_info(self._stream)
            self._kv = await self._js.key_value(self._bucket)
        except NotFoundError:
            if not create:
                raise ServerError(
                    "the server holds nothing of this site yet: the owner has to reach it first"
                ) from None
            with suppress(NotFoundError):
                await self._js.delete_stream(self._stream)
            await self._js.add_stream(name=self._stream, subjects=[f"{self._subject}.*"], max_age=_KEPT_SECONDS)
            self._kv = await self._js.create_key_value(bucket=self._bucket, history=1)

    async def get(self, key: str) -> bytes | None:
        try:
            return (await self._kv.get(key)).value or b""
        except NotFoundError:
            return None

    async def get_many(self, keys: Iterable[str]) -> list[bytes | None]:
        return await _together(map(self.get, keys))

    async def put_many(self, values: Mapping[str, bytes]) -> None:
        await _together(self._kv.put(key, value) for key, value in values.items())

    async def delete_many(self, keys: Iterable[str]) -> None:
        await _together(map(self._kv.delete, keys))

    async def report(self, door: str, sealed: bytes) -> None:
        await self._js.publish(f"{self._subject}.{door}", sealed)

    async def reports(self) -> AsyncIterator[tuple[str, bytes]]:
        """Each with its door, the oldest first. They are removed once all have been dealt with."""
        state = (await self._js.stream_info(self._stream)).state
        for number in range(state.first_seq, state.last_seq + 1) if state.messages else ():
            try:
                message = await self._js.get_msg(self._stream, number)
            except NotFoundError:
                continue
            yield (message.subject or "").rpartition(".")[2], message.data or b""
        if state.messages:
            await self._js.purge_stream(self._stream, seq=state.last_seq + 1)

    async def on_change(self, key: str, wake: Callable[[], None]) -> None:
        await self._listen(f"$KV.{self._bucket}.{key}", wake)

    async def on_report(self, wake: Callable[[], None]) -> None:
        await self._listen(f"{self._subject}.*", wake)

    async def _listen(self, subject: str, wake: Callable[[], None]) -> None:
        async def heard(_: Msg) -> None:
            wake()

        await self._client.subscribe(subject, cb=heard)


async def _together(requests: Iterable[Awaitable[T]]) -> list[T]:
    answers: list[T] = []
    waiting = iter(requests)
    while batch := list(islice(waiting, _AT_ONCE)):
        for answer in await asyncio.gather(*batch, return_exceptions=True):
            if isinstance(answer, BaseException):
                raise answer
            answers.append(answer)
    return answers


@asynccontextmanager
async def connect(server: Server, site: str) -> AsyncIterator[Broker]:
    """Whatever goes wrong with the server, in the block too, is a ServerError."""
    client, causes = Client(), list[Exception]()

    async def note(error: Exception) -> None:
        causes[:] = [error]

    try:
        await client.connect(
            server.url,
            user=server.user,
            password=server.password,
            tls=server.tls(),
            error_cb=note,
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            connect_timeout=_TIMEOUT_SECONDS,
            ping_interval=10,
        )
        yield Broker(client, site)
    except (nats.errors.Error, OSError) as error:
        cause = causes[0] if causes else error
        words = str(cause).removeprefix("nats: ") or "it does not answer"
        if isinstance(cause, nats.errors.NoRespondersError | ServiceUnavailableError):
            words = "it runs without JetStream, or has lost this site's streams"
        raise ServerError(f"cannot use the server {server.url}: {words}") from error
    finally:
        with suppress(nats.errors.Error, OSError):
            await asyncio.wait_for(client.close(), 1)
