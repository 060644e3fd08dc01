"""Clients of the test's own server that hang, before or in the middle of a request."""

import socket
import ssl
from contextlib import ExitStack, closing

import httpx2
import msgspec
import pytest

from edge.config import RemoteSettings
from edge.web.connections import MAX_CONNECTIONS
from edge.web.host import Host
from edge.web.server import Server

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


def test_silent_connections_keep_nobody_from_the_tls_address(office, certificate):
    files = {"certificate": str(certificate.crt), "key": str(certificate.key)}
    remote = msgspec.convert({"address": "127.0.0.1", "port": 0, "names": ["localhost"], **files}, RemoteSettings)
    tls = ssl.create_default_context(cafile=certificate.crt)
    with closing(Server(Host(office.folder.path, office.config))) as server, ExitStack() as stack:
        client = stack.enter_context(
            httpx2.Client(base_url=server.listen_remotely(remote), verify=tls, trust_env=False)
        )
        for _ in range(2 * MAX_CONNECTIONS):
            silent = socket.create_connection(("127.0.0.1", client.base_url.port))
            stack.enter_context(tls.wrap_socket(silent, server_hostname="localhost"))
        assert client.get("/admin/sign-in").status_code == 200
