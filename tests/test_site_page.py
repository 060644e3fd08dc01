"""Follows docs/site.md, command by command."""

import re
import shlex
import shutil
from pathlib import Path

PAGE = (Path(__file__).parents[1] / "docs/site.md").read_text()


def test_the_page_leads_from_a_spreadsheet_to_an_open_door(facelatch, orl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in zip(["members.csv", "export.csv"], re.findall(r"```csv\n(.*?)```", PAGE, re.DOTALL), strict=True):
        Path(name).write_text(text)
    faces = {f"photos/ada/{n}.jpg": f"s5/{n}" for n in range(1, 6)} | {f"visit/{n}.pgm": "s5/6" for n in range(5)}
    for name, face in (faces | {"photos/bo.jpg": "s12/1", "photos/cy.jpg": "s21/1", "visitor.jpg": "s5/6"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(orl / f"{face}.pgm", name)

    said = []
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines():
        command, _, target = line.partition(" > ")
        program, *arguments = shlex.split(command, comments=True)
        result = facelatch(*arguments, "--state", "state")
        status = re.search(r"exit status (\d)", line)
        assert (program, result.status) == ("facelatch", int(status[1]) if status else 0), (line, result)
        if target:
            Path(target).write_text(result.out)
        said += result.out.splitlines()

    assert "unlocked" in said
    assert [line for line in said if "unchanged" in line] == [
        "dry run, nothing was written: 3 added, 0 changed, 0 unchanged",
        "3 added, 0 changed, 0 unchanged",
        *["0 added, 0 changed, 3 unchanged"] * 2,
        "2 added, 0 changed, 0 unchanged",
        "0 added, 0 changed, 2 unchanged",
    ]
