"""A roster from a spreadsheet: first what it would change, and then just that."""

import codecs
import hashlib

from starlette.responses import Response

from edge.errors import DataError
from edge.site.importing.answers import Source
from edge.site.importing.columns import as_csv
from edge.site.importing.plan import plan_import
from edge.site.importing.rows import MAX_BYTES
from edge.web.admin.answers import download
from edge.web.admin.call import Call

_MOST_SHOWN = 1000  # the most changes that are shown, and the most faults


def form(call: Call) -> Response:
    return call.page("import.html", megabytes=MAX_BYTES >> 20)


def export(call: Call) -> Response:
    return download([codecs.BOM_UTF8, as_csv(call.site.roster.listed()).encode()], "people.csv", "text/csv")


def preview_or_apply(call: Call) -> Response:
    if not (files := call.files("list")):
        raise DataError("choose a file first")
    # The answers stay on the page while the file is mended, or another is chosen.
    answers = [each for each in call.form.getlist("map") if each and isinstance(each, str)]
    with plan_import(
        call.site,
        files[0].file.read(),
        answers=answers,
        spare_answers=True,
        badge_only_until=call.field("badge_only_until"),
        sync=bool(call.field("sync")),
        force=bool(call.field("force")),
    ) as plan:
        # Those who are missing come first, since no row of the file shows them.
        changes = [str(each) for each in sorted(plan.changes, key=lambda each: each.row or 0)]
        meanings = [(each.subject, each.answer and each.answer.meaning) for each in plan.questions]
        digest = hashlib.sha256(repr((changes, meanings)).encode()).hexdigest()
        if call.field("previewed") == digest and plan.is_sound:
            plan.apply()
            return call.done("/admin/people", f"Imported: {plan.summary}.")
        outdated = "people or answers were changed meanwhile, so nothing was written: these are the changes now"
        problem = outdated if call.field("previewed") else ""
        shown = {"changes": changes, "digest": digest, "most": _MOST_SHOWN, "given": Source.GIVEN}
        return call.part("preview.html", problem, plan=plan, **shown)
