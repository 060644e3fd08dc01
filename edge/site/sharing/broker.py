"""The NATS server, as a store of sealed values and a queue of sealed reports. Nothing here trusts it."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import islice
from typing import NamedTuple, TypeVar

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js.api import DiscardPolicy
from nats.js.errors import APIError, KeyWrongLastSequenceError, NotFoundError, ServiceUnavailableError
from nats.js.kv import KeyValue

from edge.errors import ServerError
from edge.site.sharing.server_address import Server

T = TypeVar("T")

_CONNECT_SECONDS = 5
_ANSWER_SECONDS = 30  # a megabyte crosses a slow link in this time
_KEPT_SECONDS = 7 * 86_400  # the server keeps a report this long; the owner asks again for what it has missed
_AT_ONCE = 16  # requests
_BATCH_SECONDS = 0.5
_LARGEST_BATCH = 100


class Value(NamedTuple):
    content: bytes | None
    revision: int  # 0 where there is none


class Reported(NamedTuple):
    door: str
    content: bytes
    time: float  # the time of its arrival, by the server's clock


class Broker:
    def __init__(self, client: Client, site: str) -> None:
        self._client = client
        self._js = client.jetstream(timeout=_ANSWER_SECONDS)
        self._bucket = f"facelatch_{site}"
        self._values = f"KV_facelatch_{site}"
        self._stream = f"facelatch_{site}_log"
        self._subject = f"facelatch.{site}.log"
        # No stream keeps these, and they are among the subjects that install-server.sh allows a door.
        self._to_owner = f"facelatch.{site}-call.log"
        self._replies = f"facelatch.{site}-reply.log"
        self._to_door = f"_INBOX.facelatch.{site}"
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
            await self.begin_afresh()

    async def begin_afresh(self) -> None:
        """Starts the site again with no values and no reports.

        The bucket is made as a stream, since the library's own forbids erasing.
        """
        for stream in (self._values, self._stream):
            with suppress(NotFoundError):
                await self._js.delete_stream(stream)
        await self._js.add_stream(name=self._stream, subjects=[f"{self._subject}.*"], max_age=_KEPT_SECONDS)
        await self._js.add_stream(
            name=self._values, subjects=[f"$KV.{self._bucket}.>"], max_msgs_per_subject=1, discard=DiscardPolicy.NEW
        )
        self._kv = await self._js.key_value(self._bucket)

    async def can_erase(self) -> bool:
        """The bucket that format 2 made cannot, and its files keep what was deleted."""
        return not (await self._js.stream_info(self._values)).config.deny_delete

    async def get(self, key: str) -> Value:
        try:
            entry = await self._kv.get(key)
        except NotFoundError:
            return Value(None, 0)
        return Value(entry.value or b"", entry.revision or 0)

    async def get_many(self, keys: Iterable[str]) -> list[Value]:
        return await _together(map(self.get, keys))

    async def keys(self, prefix: str) -> list[str]:
        subjects = (await self._js.stream_info(self._values, f"$KV.{self._bucket}.{prefix}>")).state.subjects
        return [each.removeprefix(f"$KV.{self._bucket}.") for each in subjects or ()]

    async def swap_many(self, values: Mapping[str, Value]) -> list[int | None]:
        """Writes each value only in the place of that revision.

        Returns the new ones, with None where somebody else came first.
        """
        return await _together(self._swap(key, value) for key, value in values.items())

    async def _swap(self, key: str, value: Value) -> int | None:
        with suppress(KeyWrongLastSequenceError):
            return await self._kv.update(key, value.content or b"", value.revision)
        return None

    async def put_many(self, values: Mapping[str, bytes]) -> None:
        """What is there and differs is erased first: the server's files would keep a value that was only replaced."""
        await _together(self._put(key, content) for key, content in values.items())

    async def _put(self, key: str, content: bytes) -> None:
        if await self._swap(key, Value(content, 0)) is None and (await self.get(key)).content != content:
            await self._erase_value(key)
            await self._kv.put(key, content)

    async def erase_many(self, keys: Iterable[str]) -> None:
        await _together(map(self._erase_value, keys))

    async def _erase_value(self, key: str) -> None:
        if revision := (await self.get(key)).revision:
            await self._erase(self._values, revision)

    async def _erase(self, stream: str, number: int) -> None:
        """JetStream writes random bytes over it."""
        try:
            await self._js.delete_msg(stream, number)
        except APIError:
            with suppress(NotFoundError):  # another owner was first
                await self._js.get_msg(stream, number)
                raise

    async def report(self, door: str, sealed: bytes) -> None:
        await self._js.publish(f"{self._subject}.{door}", sealed)

    async def hear(self, take: Callable[[Reported], Awaitable[None]], seconds: float) -> bool:
        """The oldest report first, and each is erased once it is taken. Returns whether that time was enough."""
        state = (await self._js.stream_info(self._stream)).state
        end = time.monotonic() + seconds
        for number in range(state.first_seq, state.last_seq + 1) if state.messages else ():
            try:
                message = await self._js.get_msg(self._stream, number)
            except NotFoundError:
                continue
            door = (message.subject or "").rpartition(".")[2]
            arrival = message.time.timestamp() if message.time else 0
            await take(Reported(door, message.data or b"", arrival))
            await self._erase(self._stream, number)
            if time.monotonic() > end:
                return False
        return True

    async def call_the_owner(self, door: str, sealed: bytes, seconds: float) -> bytes | None:
        return await self._call(f"{self._to_owner}.{door}", self._client.new_inbox(), sealed, seconds)

    async def call_a_door(self, door: str, sealed: bytes, seconds: float) -> bytes | None:
        return await self._call(f"{self._to_door}.{door}", f"{self._replies}.{secrets.token_hex(8)}", sealed, seconds)

    async def _call(self, subject: str, reply_to: str, sealed: bytes, seconds: float) -> bytes | None:
        """Gives None without an answer. Where nobody listens, the server says so at once, with an empty message."""
        replies = await self._client.subscribe(reply_to)
        await self._client.publish(subject, sealed, reply_to)
        with suppress(nats.errors.TimeoutError):
            return (await replies.next_msg(seconds)).data or None
        return None

    async def answer_doors(self, answer: Callable[[str, bytes], bytes | None]) -> None:
        await self._answer(f"{self._to_owner}.*", answer)

    async def answer_the_owner(self, door: str, answer: Callable[[bytes], bytes | None]) -> None:
        await self._answer(f"{self._to_door}.{door}", lambda _, sealed: answer(sealed))

    async def _answer(self, subject: str, answer: Callable[[str, bytes], bytes | None]) -> None:
        """Of several processes that listen, the server asks one."""

        async def heard(message: Msg) -> None:
            if message.reply and (sealed := answer(message.subject.rpartition(".")[2], message.data)):
                await self._client.publish(message.reply, sealed)

        await self._client.subscribe(subject, "facelatch", heard)

    async def on_change(self, key: str, wake: Callable[[], None]) -> None:
        await self._listen(f"$KV.{self._bucket}.{key}", wake)

    async def on_report(self, wake: Callable[[], None]) -> None:
        await self._listen(f"{self._subject}.*", wake)

    async def _listen(self, subject: str, wake: Callable[[], None]) -> None:
        async def heard(_: Msg) -> None:
            wake()

        await self._client.subscribe(subject, cb=heard)


def paced(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Gives batches that each take the caller about half a second on any link. News need wait no longer."""
    start = 0
    size = 2
    while batch := items[start : start + size]:
        began = time.monotonic()
        yield batch
        start += size
        fitting = size * _BATCH_SECONDS / max(time.monotonic() - began, 1e-3)
        size = max(1, int(min(fitting, 2 * size, _LARGEST_BATCH)))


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
    client = Client()
    causes = list[Exception]()
    patience = asyncio.timeout(None)

    async def note(error: Exception) -> None:
        causes[:] = [error]
        if "permissions violation" in str(error) and patience.when() is None:  # no answer will come
            patience.reschedule(0)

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
            connect_timeout=_CONNECT_SECONDS,
            ping_interval=10,
        )
        async with patience:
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
