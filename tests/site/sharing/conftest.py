import asyncio
import shutil
from contextlib import ExitStack, closing

import pytest

from benchmarks.nats_server import PROGRAM, NatsServer
from edge import Site
from edge.files import write_atomically
from edge.site.sharing.broker import connect
from edge.site.sharing.membership import ownership_of
from edge.store.log_filter import Filter


@pytest.fixture
def server(tmp_path):
    if not PROGRAM:
        pytest.skip("needs Debian's nats-server")
    with closing(NatsServer(tmp_path / "server")) as server:
        yield server


class Machine:
    """Calling it runs a command on its state folder, which must not fail."""

    def __init__(self, facelatch, site):
        self._facelatch, self.site = facelatch, site

    def attempt(self, *arguments):
        result = self._facelatch(*arguments, "--state", self.site.folder.path)
        self.site.follow_restore()
        return result

    def __call__(self, *arguments):
        result = self.attempt(*arguments)
        assert result.status == 0, result
        return result.out

    @property
    def states(self):
        return {each.name: each.state for each in self.site.people()}

    def snapshot(self):
        """Returns what puts the store back as it is now, as an image of the disk would."""
        content, path = self.site.folder.database.read_bytes(), self.site.folder.database

        def put_back():
            write_atomically(path, content, 0o600)
            self.site.follow_restore()

        return put_back

    def logged(self, **where):
        return [each.entry for each in self.site.store.log.matching(Filter(**where))]


@pytest.fixture
def machine(facelatch, tmp_path):
    with ExitStack() as stack:
        yield lambda name: Machine(facelatch, stack.enter_context(Site.open(tmp_path / name)))


@pytest.fixture
def wipe(server):
    def wiped():
        server.close()
        shutil.rmtree(server.folder)
        server.start()

    return wiped


@pytest.fixture
def owner(facelatch, office, server):
    owner = Machine(facelatch, office)
    owner("site", "init", "--server", server.url, "--name", "office")
    return owner


@pytest.fixture
def sync():
    """One exchange each, in that order."""
    return lambda *machines: [each("site", "sync") for each in machines]


@pytest.fixture
def add_door(owner, machine, sync, tmp_path):
    def add(name):
        owner("site", "invite", name, "--out", tmp_path / f"{name}.invitation")
        (door := machine(name))("site", "join", tmp_path / f"{name}.invitation")
        sync(owner, door, owner)
        return door

    return add


@pytest.fixture
def front(add_door):
    return add_door("front")


@pytest.fixture
def bucket(owner):
    """Reads and writes the site's values, as whoever runs the server can."""

    async def use(values):
        ours = ownership_of(owner.site.store)
        async with connect(ours.server, ours.site) as broker:
            await broker.open(create=False)
            await broker.put_many(values)
            return {key: (await broker.get(key)).content for key in await broker._kv.keys()}

    return lambda values=None: asyncio.run(use(values or {}))
