"""Clients of the test's own server that hang, before or in the middle of a request."""

import socket
from contextlib import ExitStack

import httpx2
import pytest

from edge.web.connections import MAX_CONNECTIONS

FORM = "Host: 127.0.0.1\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 99\r\n\r\npass"


@pytest.mark.parametrize(
    "sent", ["", "GET /admin HT", f"POST /admin/sign-in HTTP/1.1\r\n{FORM}", f"POST /admin/person HTTP/1.1\r\n{FORM}"]
)
def test_connections_that_hang_keep_nobody_out_and_end_no_stream(desk, office, caplog, sent):
    bearer = {"authorization": f"Bearer {office.tokens.add('crm')}"}
    with ExitStack() as stack, httpx2.Client(base_url=desk.url, headers=bearer, trust_env=False) as client:
        stream = stack.enter_context(client.stream("GET", "/api/v1/log/stream"))
        for _ in range(2 * MAX_CONNECTIONS):
            hanging = stack.enter_context(socket.create_connection(("127.0.0.1", client.base_url.port)))
            hanging.sendall(sent.encode())
        assert [client.get(path).status_code for path in ("/api/v1/health", "/admin/sign-in")] == [200, 200]
        office.disable("ada")
        assert any("disabled" in line for line in stream.iter_lines())
    assert not [each for each in caplog.records if each.exc_info]
