import contextlib
import io
import os
import shutil
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import cv2
import huggingface_hub.constants
import portalocker
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from edge import Site, Verifier, load_photo
from edge.cli.main import main
from trainer.data.orl import write_orl

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
FORMAT_1, FORMAT_2 = "2dda2d1", "ea59f0c"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Several workers share the cores, where each pool of threads would spin against the others.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
threadpool_limits(1)
cv2.setNumThreads(1)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the tests that would be skipped")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("slow") and not os.environ.get("CI"):
            item.add_marker(pytest.mark.skip("one of the slowest: set CI=true"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data" / "door").is_dir():
        pytest.skip("needs the face sets in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def yunet(shared):
    return shared / "models" / "face_detection_yunet_2023mar.onnx"


@pytest.fixture(scope="session")
def yunet_bundle(yunet, facelatch, tmp_path_factory):
    path = tmp_path_factory.mktemp("bundles") / "yunet.bundle"
    assert facelatch("export", "starter", "--detector", yunet, "--out", path).status == 0
    return path


@pytest.fixture(scope="session")
def recommended(shared, facelatch, tmp_path_factory):
    path = tmp_path_factory.mktemp("bundles") / "recommended.bundle"
    assert facelatch("export", "recommended", "--models", shared / "models", "--out", path).status == 0
    return path


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    return command_of(FORMAT_1, tmp_path_factory.mktemp("format1"))


@pytest.fixture(scope="session")
def released_format_2(tmp_path_factory):
    return command_of(FORMAT_2, tmp_path_factory.mktemp("format2"))


def command_of(commit, folder):
    """Runs the facelatch command of a released commit, out of the repository's history."""
    archive = subprocess.run(["git", "archive", commit, "edge", "export", "trainer"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)

    def run(*arguments, typed=""):
        program = "import sys; from edge.cli.main import main; sys.exit(main(sys.argv[1:]))"
        command = [sys.executable, "-c", program, *map(str, arguments)]
        result = subprocess.run(command, cwd=folder, input=typed, capture_output=True, text=True)
        assert result.returncode != 2, result.stderr
        return result.stdout

    run.starter = folder / "edge/starter/starter.bundle"
    return run


@pytest.fixture(scope="session", autouse=True)
def empty_model_cache(tmp_path_factory):
    """What this machine has downloaded must not change what `train` makes."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("hub")
        for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
            patch.setattr(huggingface_hub.constants, name, str(folder / name))
        yield


@pytest.fixture(autouse=True)
def model_cache_emptied(empty_model_cache):
    """Nor must what an earlier test's `setup` kept."""
    shutil.rmtree(huggingface_hub.constants.HF_ASSETS_CACHE, ignore_errors=True)


@pytest.fixture(scope="session")
def orl(tmp_path_factory):
    return write_orl(tmp_path_factory.mktemp("data") / "orl")


@pytest.fixture(scope="session")
def photo(orl):
    return lambda person, number: load_photo(orl / f"s{person}" / f"{number}.pgm")


@pytest.fixture
def verifier(photo):
    """The starter, with ORL's person 5 enrolled as ada."""
    verifier = Verifier.load()
    verifier.enroll("ada", [verifier.analyze(photo(5, number)) for number in (1, 2, 3, 4, 5)])
    return verifier


@pytest.fixture(scope="session")
def facelatch():
    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = main([str(each) for each in arguments])
        return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())

    return run


@pytest.fixture(scope="session")
def refuses(facelatch):
    """Runs a command that must fail with status 2 and one line, and returns the line."""

    def run(*arguments):
        result = facelatch(*arguments)
        assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1), result
        return result.err

    return run


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Gives a folder that the first worker to ask has filled, and what its command printed."""
    own = tmp_path_factory.getbasetemp()
    common = own.parent if os.environ.get("PYTEST_XDIST_WORKER") else own

    def built_once(name, build):
        folder, printed = common / name, common / f"{name}.txt"
        with portalocker.Lock(common / f"{name}.lock", timeout=600):
            if not printed.exists():
                folder.mkdir(exist_ok=True)
                result = build(folder)
                assert result.status == 0, result.err
                printed.write_text(result.out)
        return SimpleNamespace(folder=folder, text=printed.read_text())

    return built_once


@pytest.fixture(scope="session")
def demo(facelatch, built_once):
    return built_once("demo-once", lambda folder: facelatch("demo", "--out", folder))


@pytest.fixture(scope="session")
def gmm_run(facelatch, orl, built_once):
    """Kryszczuk and Drygajlo's system, trained on ORL."""

    def train(folder):
        (folder / "paper.toml").write_text('reliability = "E4"\nfalse_accept = 0.02\n[gmm]\npasses = 5\n')
        return facelatch("train", orl, "--experts", "gmm", "--config", folder / "paper.toml", "--out", folder / "run")

    return built_once("gmm-once", train).folder / "run"


@pytest.fixture(scope="session")
def few(orl, tmp_path_factory):
    """Twenty of ORL's people with four photos each, in a folder a person. They support a target of 13%."""
    folder = tmp_path_factory.mktemp("data") / "few"
    for person in range(11, 31):
        shutil.copytree(orl / f"s{person}", folder / f"s{person}", ignore=shutil.ignore_patterns("[5-9]*", "10*"))
    return folder


@pytest.fixture(scope="session")
def eventually():
    """Waits for another thread or process."""

    def wait(condition):
        deadline = time.monotonic() + 20
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)
        return result

    return wait


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """Self-signed, for localhost."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False).sign(
        key, hashes.SHA256()
    )
    folder = tmp_path_factory.mktemp("tls")
    (folder / "crt").write_bytes(signed.public_bytes(pem.Encoding.PEM))
    (folder / "key").write_bytes(key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()))
    return SimpleNamespace(crt=folder / "crt", key=folder / "key")


@pytest.fixture
def office(tmp_path, photo):
    """A site of ada, with the badge 1001, and three colleagues."""
    with Site.open(tmp_path / "state") as office:
        for number, (name, person) in enumerate({"ada": 5, "bo": 12, "cy": 21, "di": 24}.items(), 1001):
            office.enroll(name, photo(person, 1), badge=str(number))
        yield office


@pytest.fixture
def cli(facelatch, office):
    """Runs a command on the office's state folder."""
    return lambda *arguments: facelatch(*arguments, "--state", office.folder.path)
