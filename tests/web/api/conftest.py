from contextlib import closing

import pytest
from starlette.testclient import TestClient

from edge.access.token import Scope
from edge.web.api import API
from edge.web.api.app import make_api
from edge.web.api.backend import Backend
from edge.web.guard import LOOPBACK_NAMES, Guard
from edge.web.host import Host


@pytest.fixture(scope="session")
def application():
    """Built once, since that takes longer than most tests."""
    return make_api(None)


@pytest.fixture
def backend(office, application):
    with closing(Backend(Host(office.folder.path, office.config))) as application.state.backend:
        yield application.state.backend


@pytest.fixture
def app(application, backend):
    return Guard(application, LOOPBACK_NAMES, local=True)


@pytest.fixture
def bearer(office):
    """The header of a new token."""
    return lambda name, scopes=tuple(Scope): {"authorization": f"Bearer {office.tokens.add(name, scopes)}"}


@pytest.fixture
def api(app, bearer):
    """A client in this process, with the token crm, which has every scope."""
    with TestClient(app, f"http://127.0.0.1{API}", headers=bearer("crm")) as client:
        yield client


@pytest.fixture
def files(orl):
    return lambda person, *numbers: [("photos", (orl / f"s{person}/{each}.pgm").read_bytes()) for each in numbers]


@pytest.fixture(scope="session")
def refusal():
    """The status and the word of an error, which must name a cause too."""

    def read(response):
        assert response.json().keys() == {"error", "detail"} and response.json()["detail"], response.text
        return response.status_code, response.json()["error"]

    return read
