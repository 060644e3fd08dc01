"""The cells of a workbook, as text.

A process of its own reads them, within limits of memory and time. A file of a few hundred bytes can ask calamine for
gigabytes, and a failed allocation ends the whole process, which may be the door's.
"""

import io
import json
import re
import subprocess
import sys
import zipfile
from datetime import datetime, time
from pathlib import Path

from edge.errors import DataError

SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how .xlsx and .ods files begin, and .xls
MAX_CELLS = 2_000_000
MAX_UNPACKED_BYTES = 200 * 2**20

Sheets = dict[str, list[list[str]]]

_MAX_MEMORY = 768 * 2**20
_MAX_SECONDS = 60
_MAX_CHARACTERS = 32 * 2**20  # a long text that is stored once may stand in every cell
_EXACT_DIGITS = 15  # a spreadsheet rounds any longer number
_REMEDY = "save the list alone as CSV"
# Calamine gives an empty cell for each of these, which would read as "no limit".
_UNREADABLE = {
    "a formula that was never calculated": re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*(</f>)?(<v ?/>|<v></v>)?</c>'),
    "cells that are merged over several rows": re.compile(rb'table:number-rows-spanned="(?!1")'),
}


def read_workbook(content: bytes, name: str) -> Sheets:
    """The rows of each sheet that is not hidden. `name` stands for the file in messages."""
    try:
        # It starts beside this package, so that no module that lies beside the user's list is imported.
        command = [sys.executable, "-m", __name__]
        folder = Path(__file__).parents[1]
        reader = subprocess.run(command, input=content, capture_output=True, cwd=folder, timeout=_MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise DataError(f"{name} takes more than {_MAX_SECONDS} seconds to read: {_REMEDY}") from None
    if reader.returncode:
        raise DataError(f"{name} is damaged, or needs more than {_MAX_MEMORY >> 20} MB to read: {_REMEDY}")
    answer: Sheets | str = json.loads(reader.stdout)
    if isinstance(answer, str):
        raise DataError(f"{name} {answer}: {_REMEDY}")
    return answer


def _check_archive(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise DataError(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
        for part in (archive.read(each) for each in archive.namelist() if each.endswith(".xml")):
            for cause, pattern in _UNREADABLE.items():
                if pattern.search(part):
                    raise DataError(f"has {cause}")


def _sheets(content: bytes) -> Sheets:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum  # only the reading process needs it

    is_open_document = b"opendocument" in content[:100]  # calamine cannot tell the merged cells of those
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {}
    cells = 0
    for each in workbook.sheets_metadata:
        if each.visible != SheetVisibleEnum.Visible or each.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(each.name, load_merged_cells=not is_open_document)
        last_row, last_column = sheet.end or (0, 0)
        cells += (last_row + 1) * (last_column + 1)
        if cells > MAX_CELLS:
            raise DataError(f"has more than {MAX_CELLS:,} cells, with the empty ones between them")
        rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        for (top, left), (bottom, _) in [] if is_open_document else sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        sheets[each.name] = rows
    if sum(len(cell) for rows in sheets.values() for row in rows for cell in row) > _MAX_CHARACTERS:
        raise DataError(f"has more than {_MAX_CHARACTERS >> 20} MB of text")
    return sheets


def _text(cell: object) -> str:
    """Gives the cell as a CSV file would have it."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return f"{cell:.{_EXACT_DIGITS}G}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(getattr(cell, "value", cell))  # an error has one, such as #N/A


def _answer(content: bytes) -> Sheets | str:
    """The sheets, or the end of a sentence about the file."""
    from python_calamine import CalamineError, PasswordError

    try:
        if content.startswith(SIGNATURES[0]):
            _check_archive(content)
        return _sheets(content)
    except DataError as error:
        return str(error)
    except PasswordError:
        return "is protected by a password"
    except (CalamineError, zipfile.BadZipFile) as error:
        return f"is not a readable workbook ({str(error)[:100]})"


if __name__ == "__main__":
    if sys.platform == "linux":  # a door runs on Linux; Windows has no such limits
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the list
    sys.stdout.write(json.dumps(_answer(sys.stdin.buffer.read())))
