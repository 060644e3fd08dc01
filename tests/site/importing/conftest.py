import pytest

from edge import Site


@pytest.fixture
def site(tmp_path):
    with Site.open(tmp_path / "state") as site:
        site.schedules.set("members", "Mon-Fri 08:00-18:00")
        yield site


@pytest.fixture
def sheet(tmp_path, orl):
    """Writes a roster beside a link `orl` to the faces."""
    (tmp_path / "orl").symlink_to(orl)

    def write(*lines):
        (tmp_path / "members.csv").write_text("\n".join(lines), "utf-8")
        return tmp_path / "members.csv"

    return write


@pytest.fixture
def take(facelatch, site, sheet):
    """Imports lines, and options among them."""

    def run(*given):
        options = [each for each in given if each.startswith("--")]
        path = sheet(*(each for each in given if each not in options))
        return facelatch("people", "import", path, *options, "--state", site.folder.path)

    return run
