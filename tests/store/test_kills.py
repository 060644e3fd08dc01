import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_kills_while_writing_lose_nothing_that_was_acknowledged(facelatch, office, orl, demo, tmp_path):
    facelatch("bundle", "keygen", tmp_path / "key")
    office.installer.trust(tmp_path / "key.pub")
    for name, source in (("a", "starter"), ("b", demo.folder / "run")):
        assert facelatch("export", source, "--sign", tmp_path / "key", "--out", tmp_path / name).status == 0
    arguments = (
        Path(__file__).with_name("killed.py"),
        office.folder.path,
        orl / "s9/1.pgm",
        tmp_path / "a",
        tmp_path / "b",
    )
    result = subprocess.run([sys.executable, "-W", "ignore", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert min(map(int, result.stdout.split())) > 0
