"""What the API keeps between requests: its connections, with their models, and its limits."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from edge.access.token import Token
from edge.errors import StoreError
from edge.site.site import Site
from edge.site.traces import Traces
from edge.web.api import limits
from edge.web.api.problems import unauthorised
from edge.web.host import Host

_WAIT_SECONDS = 30


class SharedSite:
    """A connection that requests use in turn. It is opened when it is first needed."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._turn = threading.Lock()
        self._site: Site | None = None

    @contextmanager
    def turn(self) -> Iterator[Site]:
        if not self._turn.acquire(timeout=_WAIT_SECONDS):
            raise StoreError("the door is busy with other requests: try again")
        try:
            if self._site is None:
                self._site = Site(self._host.state, self._host.config, self._host.bundle)
                self._site.models.at_hand = lambda: self._host.door_bundle
            self._site.follow_restore()
            yield self._site
        finally:
            self._turn.release()

    @contextmanager
    def turn_of(self, token: Token) -> Iterator[Site]:
        """The log names the token. It is checked again, since an upload or a stream can outlast it."""
        with self.turn() as site:
            if not site.tokens.is_valid(token):
                raise unauthorised("the token has been revoked")
            with site.log.naming(token.actor):
                yield site

    def close(self) -> None:
        with self._turn:
            if self._site:
                self._site.close()


class Backend:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.stopping = threading.Event()
        self.records = SharedSite(host)
        self.faces = SharedSite(host)  # loads the models, and is apart so that photos hold up no other request
        self.requests = limits.Rate("requests with this token", limits.TOKEN_BURST, limits.TOKEN_PER_SECOND)
        self.bad_tokens = limits.Rate("bad tokens", limits.BAD_TOKEN_BURST, limits.BAD_TOKEN_PER_SECOND)
        self.reads = Traces(limits.READ_TRACE_SECONDS)
        self.refusals = Traces(limits.REFUSAL_TRACE_SECONDS)
        self.bodies = limits.Allowance("uploads", limits.MAX_HELD_BYTES)
        self.streams = limits.Allowance("streams", limits.MAX_STREAMS)

    def close(self) -> None:
        self.records.close()
        self.faces.close()
