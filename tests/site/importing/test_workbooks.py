import io
import time
import zipfile
from xml.sax.saxutils import escape

import pytest

from edge import workbook
from edge.dates import day_end
from edge.errors import DataError
from edge.site.importing.plan import plan_import

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
PACKAGE = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DAY = '<c r="{}" s="1"><v>72686</v></c>'  # 1 January 2099


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in parts.items():
            archive.writestr(name, text, zipfile.ZIP_STORED if name == "mimetype" else None)
    return content.getvalue()


def sheet_of(*rows, after=""):
    """A cell is a text, a number, or XML with a place for its address."""

    def cell(address, value):
        if not isinstance(value, str):
            return f'<c r="{address}"><v>{value}</v></c>'
        if value.startswith("<"):
            return value.format(address)
        return f'<c r="{address}" t="inlineStr"><is><t>{escape(value)}</t></is></c>' if value else ""

    lines = (
        "".join(cell(f"{letter}{number}", value) for letter, value in zip("ABCDEFGH", row, strict=False))
        for number, row in enumerate(rows, 1)
    )
    data = "".join(f'<row r="{number}">{line}</row>' for number, line in enumerate(lines, 1))
    return f"<worksheet {MAIN}><sheetData>{data}</sheetData>{after}</worksheet>"


def xlsx(hidden=(), **sheets):
    def relations(kind, targets):
        links = (f'<Relationship Id="{key}" Type="{RELATIONS}/{kind}" Target="{to}"/>' for key, to in targets.items())
        return f"<Relationships {PACKAGE}>{''.join(links)}</Relationships>"

    states = {name: "hidden" if name in hidden else "visible" for name in sheets}
    styles = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'
    listed = "".join(f'<sheet name="{name}" sheetId="1" state="{states[name]}" r:id="{name}"/>' for name in sheets)
    return zipped(
        {
            "_rels/.rels": relations("officeDocument", {"book": "xl/workbook.xml"}),
            "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": relations("worksheet", {name: f"worksheets/{name}.xml" for name in sheets}),
            "xl/styles.xml": f"<styleSheet {MAIN}>{styles}</styleSheet>",
            **{f"xl/worksheets/{name}.xml": sheet for name, sheet in sheets.items()},
        }
    )


def ods(*rows, repeated=1):
    def cell(value):
        if value.startswith("<"):
            return value
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    lines = (f'<table:table-row table:number-rows-repeated="{repeated}">{"".join(map(cell, row))}' for row in rows)
    table = f'<table:table table:name="Members">{"</table:table-row>".join(lines)}</table:table-row></table:table>'
    spaces = " ".join(f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text"))
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}>{body}</office:document-content>",
        }
    )


def imported(site, content):
    with plan_import(site, content) as plan:
        plan.apply()
    return [(each.name, each.badges, each.schedule, each.until) for each in site.people()]


def test_the_list_is_found_among_the_sheets_with_its_numbers_dates_and_merged_cells(site):
    members = sheet_of(
        ["Members"],
        [],
        ["First Name", "Last Name", "Card Number", "Schedule", "Until", "Active"],
        ["Ada", "King", 123456789012345, "members", DAY, '<c r="{}" t="b"><v>1</v></c>'],
        ["Bo", "Li", 1002.0, "", '<c r="{}" t="str"><f>""</f><v></v></c>', 1],
        after='<mergeCells><mergeCell ref="D4:D5"/></mergeCells>',
    )
    content = xlsx(Notes=sheet_of(["Printed on", DAY]), Members=members, Old=sheet_of(["name"], ["cy"]), hidden=["Old"])
    assert imported(site, content) == [
        ("Ada King", ("123456789012345",), "members", day_end("2099-01-01")),
        ("Bo Li", ("1002",), "members", None),
    ]


def test_so_is_an_open_document(site):
    badge = '<table:table-cell office:value-type="float" office:value="1001"/>'
    day = '<table:table-cell office:value-type="date" office:date-value="2099-01-01"/>'
    content = ods(["name", "badge", "until"], ["Zoë", badge, day])
    assert imported(site, content) == [("Zoë", ("1001",), None, day_end("2099-01-01"))]


def with_until(cell):
    return xlsx(Members=sheet_of(["name", "until"], ["ada", cell]))


def open_with_until(attributes, text=""):
    return ods(["name", "until"], ["ada", f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"])


REFUSED = {
    "row 2: until: '#N/A' is not a date": with_until('<c r="{}" t="e"><v>#N/A</v></c>'),
    "row 2: until: '#REF!'": open_with_until(
        'table:formula="of:=A0" office:value-type="string" office:string-value="" calcext:value-type="error"', "#REF!"
    ),
    "row 2: until: '72686'": with_until(72686),
    "never calculated": with_until('<c r="{}"><f>TODAY()</f><v></v></c>'),
    "merged over several rows": open_with_until('table:number-rows-spanned="2"'),
    "has rounded": xlsx(Members=sheet_of(["name", "badge"], ["ada", 12345678901234567])),
    "sheets 'Members' and 'Gone'": xlsx(Members=sheet_of(["name"], ["ada"]), Gone=sheet_of(["name"], ["bo"])),
    "more than 2,000,000 cells": with_until('</row><row r="50000"><c r="CZ50000"><v>1</v></c>'),
    "needs more than 768 MB": with_until('</row><row r="1000000"><c r="CA1000000"><v>1</v></c>'),
    "save the list alone": ods(["name"] * 1000, repeated=1_000_000),
    "not a readable workbook": zipped({"photo.jpg": "not a sheet"}),
    "needs a header row": xlsx(Members=sheet_of()),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_workbook_that_cannot_be_read_rightly_is_refused_quickly(site, cause):
    start = time.monotonic()
    with pytest.raises(DataError, match=cause):
        imported(site, REFUSED[cause])
    assert time.monotonic() - start < 20 and site.people() == []


def test_an_archive_that_unpacks_to_too_much_is_not_unpacked(site):
    with pytest.raises(DataError, match="unpacks to more than 200 MB"):
        imported(site, zipped({"xl/workbook.xml": bytes(workbook.MAX_UNPACKED_BYTES + 1)}))
