from contextlib import closing
from types import SimpleNamespace

import msgspec
import pytest

from edge.config import Config
from edge.web.host import Host
from edge.web.server import Server


@pytest.fixture
def desk(office):
    """The pages without a door, as `facelatch serve` has them."""
    office.administrators.set_password(password := "correct horse battery")
    with closing(Server(Host(office.folder.path, msgspec.convert({"screen": {"port": 0}}, Config)))) as server:
        yield SimpleNamespace(url=server.listen_locally(), password=password)
