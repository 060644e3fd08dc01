"""All that a site holds about one person, for them to read."""

import io
import zipfile

import cv2
import msgspec

from edge.access.hours import hours_text
from edge.site.listing import as_json
from edge.site.roster import Roster
from edge.store.log_export import as_csv
from edge.store.state import Store

_CONTENTS = """This is all that the door holds about you.

person.json   Your name, badges, rules and consent. A PIN is kept only as a hash, which is left out.
log.csv       The log's entries about you, the newest first. No picture of a visit is kept.
photos/       The part of each enrolment photo around your face.
templates/    The numbers that each set of models made of those photos, as little-endian 32-bit floats.
"""


def export_person(store: Store, roster: Roster, who: str) -> bytes:
    """A zip, which is not encrypted. That it was made is logged."""
    person, content = roster.need(who), io.BytesIO()
    roster.log(person, "data exported")
    schedule = store.schedules.get(person.schedule or "")
    record = as_json(roster.describe(person)) | {
        "hours": hours_text(schedule.windows) if schedule else None,
        "failed_attempts_in_a_row": store.lockouts.failures(person.id),
    }
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", _CONTENTS)
        archive.writestr("person.json", msgspec.json.format(msgspec.json.encode(record)))
        entries = store.log.numbered(store.log.ids_about(person))
        archive.writestr("log.csv", "".join(as_csv(entries)).encode("utf-8-sig"))
        for number, region in enumerate(store.faces.regions(person.id), 1):
            archive.writestr(f"photos/{number}.png", cv2.imencode(".png", region.pixels)[1].tobytes())
        for model, template in store.faces.templates_of(person.id).items():
            archive.writestr(f"templates/{model[:12]}.f32", template)
    return content.getvalue()
