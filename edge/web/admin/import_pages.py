"""A roster from a spreadsheet: first what it would change, and then just that."""

import codecs
import hashlib

from starlette.responses import Response

from edge.errors import DataError
from edge.site.importing.columns import as_csv
from edge.site.importing.plan import plan_import
from edge.site.importing.rows import MAX_BYTES
from edge.web.admin.answers import download
from edge.web.admin.call import Call

_MOST_SHOWN = 1000  # of the changes, and of the faults


def form(call: Call) -> Response:
    return call.page("import.html", megabytes=MAX_BYTES >> 20)


def export(call: Call) -> Response:
    return download([codecs.BOM_UTF8, as_csv(call.site.roster.listed()).encode()], "people.csv", "text/csv")


def preview_or_apply(call: Call) -> Response:
    if not (files := call.files("list")):
        raise DataError("choose a file first")
    content, sync, force = files[0].file.read(), bool(call.field("sync")), bool(call.field("force"))
    with plan_import(call.site, content, sync=sync, force=force) as plan:
        # Those who are missing come first, since no row of the file shows them.
        changes = [str(each) for each in sorted(plan.changes, key=lambda each: each.row or 0)]
        digest = hashlib.sha256(repr(changes).encode()).hexdigest()
        if call.field("previewed") == digest and not plan.faults:
            plan.apply()
            return call.done("/admin/people", f"Imported: {plan.summary}.")
        outdated = "people were changed meanwhile, so nothing was written: these are the changes now"
        problem = outdated if call.field("previewed") else ""
        return call.part("preview.html", problem, plan=plan, changes=changes, digest=digest, most=_MOST_SHOWN)
