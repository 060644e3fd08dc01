"""The download runs in a process of its own, against a stand-in for the hub on loopback."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from msgspec.structs import replace

from edge import Site
from edge.bundle.reader import Bundle, sha256
from edge.bundle.signing import check_signature, make_keys
from edge.errors import BundleError
from export.hub import SFACE, YUNET, Published, at_hand, keep

ROOT = Path(__file__).parents[2]
WITHOUT = (
    "import sys; sys.modules.update(dict.fromkeys({!r})); from edge.cli.main import start; sys.exit(start())"
).format
TRAINERS_LIBRARIES = ["sklearn", "scipy", "skl2onnx", "joblib", "matplotlib", "trainer"]


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path, b"")
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{sha256(self.path.encode())}"')  # the same for a wrong file, as from a bad proxy
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def address(published):
    return f"/{published.repository}/resolve/main/{published.filename}"


@pytest.fixture
def hub(shared):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {address(each): (shared / "models" / each.filename).read_bytes() for each in (YUNET, SFACE)}
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def setup(tmp_path):
    """`facelatch setup` with only the libraries of its extra."""

    def run(port, *options, without=TRAINERS_LIBRARIES):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("HF_") and "proxy" not in k.lower()}
        environment = inherited | {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(tmp_path / "hub")}
        command = sys.executable, "-c", WITHOUT(without), "setup", "--state", tmp_path / "state", *options
        return subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, timeout=120)

    return run


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """For what runs in this process, which never downloads."""
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "hub/assets"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub/hub"))
    monkeypatch.setattr("export.hub._download", lambda *_, **__: pytest.fail("it tried to download"))


def one_line(result):
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1), result
    return result.stderr


def test_setup_downloads_installs_and_rebuilds_and_then_has_nothing_to_do(setup, hub, office):
    result = setup(hub.server_port)
    assert result.returncode == 0 and "stored photos of 4 of this door's people" in result.stdout, result
    bundle = office.store.bundles.current()
    assert bundle.manifest.detector == "yunet" and not office.store.faces.lacking(bundle.model)
    assert set(hub.files) <= set(hub.requests)
    before, hub.requests = office.folder.database.read_bytes(), []
    assert "already installed" in setup(hub.server_port).stdout
    assert office.folder.database.read_bytes() == before and not hub.requests


def test_a_wrong_download_installs_nothing_and_does_not_stick_in_the_cache(setup, hub, tmp_path):
    right, hub.files[address(SFACE)] = hub.files[address(SFACE)], b"<html>Sign in to this network</html>"
    said = one_line(setup(hub.server_port))
    assert SFACE.filename in said and "SHA-256" in said and "--models" in said and not (tmp_path / "state").exists()
    hub.files[address(SFACE)] = right
    assert setup(hub.server_port).returncode == 0


def test_an_unreachable_hub_names_the_option_that_does_without_it(setup, free_port, shared):
    said = one_line(setup(free_port))
    assert f"cannot download {YUNET.filename}" in said and "--models" in said
    assert setup(free_port, "--models", shared / "models").returncode == 0
    assert sha256(at_hand(SFACE, None)) == SFACE.sha256


@pytest.mark.parametrize("missing", ["onnx", "huggingface_hub"])
def test_a_missing_extra_names_the_pip_command(setup, free_port, missing):
    said = one_line(setup(free_port, without=[missing]))
    assert missing in said and 'pip install ".[setup]"' in said


def test_a_file_is_at_hand_only_with_its_checksum(tmp_path):
    published = Published("somebody/model", "model.onnx", sha256(b"weights"))
    assert at_hand(published, tmp_path) is None
    keep(published, b"rotten")
    assert at_hand(published, None) is None
    keep(published, b"weights")
    assert at_hand(published, tmp_path) == b"weights"
    (tmp_path / "model.onnx").write_bytes(b"version https://git-lfs")
    with pytest.raises(BundleError, match="SHA-256 differs"):
        at_hand(published, tmp_path)
    with pytest.raises(BundleError, match="there is no folder"):
        at_hand(published, tmp_path / "missing")


def test_export_signs_the_bundle_that_setup_installs_and_setup_mends_a_damaged_copy(facelatch, shared, tmp_path):
    models, public = ("--models", shared / "models"), make_keys(tmp_path / "key")
    assert facelatch("export", "recommended", *models, "--out", tmp_path / "a", "--sign", tmp_path / "key").status == 0
    check_signature(exported := Bundle.read(tmp_path / "a"), public, "a")
    with Site.open(tmp_path / "state") as office:
        for _ in range(2):
            assert facelatch("setup", *models, "--state", office.folder.path).status == 0
            assert office.store.bundles.current().name == exported.name
            office.store.db.query("UPDATE bundles SET content = x'00'")


def test_setup_refuses_what_is_clearly_worse_unless_forced(facelatch, shared, office, orl, monkeypatch):
    starter = Bundle.read()
    calibration = replace(starter.manifest.calibration, threshold=1000.0)
    shut = Bundle(replace(starter.manifest, calibration=calibration), starter.files)
    monkeypatch.setattr("export.setup.recommended_bundle", lambda *_: shut)
    for person in range(30, 41):
        facelatch(
            "enroll", f"p{person}", *(orl / f"s{person}/{n}.pgm" for n in (1, 2, 3)), "--state", office.folder.path
        )
    command = "setup", "--models", shared / "models", "--state", office.folder.path
    assert "--force" in facelatch(*command).err and office.store.bundles.names()[0] == "starter"
    assert facelatch(*command, "--force").status == 0
    assert office.store.bundles.current().manifest.calibration == calibration


def test_export_refuses_options_that_it_would_ignore(refuses, tmp_path):
    assert "takes --models" in refuses("export", "recommended", "--detector", "cascade", "--out", tmp_path / "a")
