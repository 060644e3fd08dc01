import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from distributed import Client

import trainer.pipeline
from trainer.runs import read_run

PROGRAMS = Path(sys.executable).parent


@pytest.fixture
def options(few, tmp_path):
    (tmp_path / "quick.toml").write_text("false_accept = 0.13\n[gmm]\ncomponents = 32\npasses = 4\n")
    return "train", few, "--experts", "gmm,gradients", "--config", tmp_path / "quick.toml", "--out"


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_trains_the_same_model(facelatch, options, free_port, eventually, tmp_path):
    assert facelatch(*options, tmp_path / "here").status == 0
    address = f"tcp://127.0.0.1:{free_port}"
    with ExitStack() as stack:

        def start(program, *arguments):
            process = stack.enter_context(subprocess.Popen([PROGRAMS / program, *arguments], stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        start("dask", "scheduler", "--port", str(free_port), *local)
        workers = [start("dask", "worker", address, "--nthreads", "1", "--no-nanny", *local) for _ in range(3)]
        training = start("facelatch", *options, tmp_path / "there", "--scheduler", address)
        eventually(lambda: list(tmp_path.glob("there/.features/*.npz")))
        workers[0].kill()
        assert training.wait(120) == 0
        with Client(address) as client:
            executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert len(executed) == 2 and sum(executed.values()) > 10
    (here, _), (there, _) = read_run(tmp_path / "here"), read_run(tmp_path / "there")
    np.testing.assert_allclose(there.packs["gmm"]["mixture.mean"], here.packs["gmm"]["mixture.mean"], atol=1e-3)
    assert there.calibration.threshold == pytest.approx(here.calibration.threshold, abs=1e-2)


def test_an_interrupted_run_resumes_from_its_features(facelatch, options, monkeypatch, tmp_path):
    stamps = []

    def interrupt(*_):
        stamps.append({path: path.stat().st_mtime_ns for path in tmp_path.glob("run/.features/*.npz")})
        raise KeyboardInterrupt

    monkeypatch.setattr(trainer.pipeline, "train_expert", interrupt)
    assert [facelatch(*options, tmp_path / "run").status for _ in range(2)] == [130, 130]
    assert stamps[0] == stamps[1] != {}
