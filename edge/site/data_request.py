"""All that a site holds about one person, for them to read."""

import io
import zipfile

import cv2
import msgspec

from edge.access.events import Event
from edge.access.hours import hours_text
from edge.site.listing import as_json
from edge.site.site import Site
from edge.store.log_export import as_csv

_CONTENTS = """This is all that the door holds about you.

person.json   Your name, badges, rules and consent. A PIN is kept only as a hash, which is left out.
log.csv       The log's entries about you, the newest first. No picture of a visit is kept.
photos/       The part of each enrolment photo around your face.
templates/    The numbers that each set of models made of those photos, as little-endian 32-bit floats.
learnt.json   What this door has kept of your visits: their days and scores, the numbers of a few captures (as
              the templates, in base64), and three numbers a visit on how your face came out at its camera.
"""


def export_person(site: Site, who: str) -> bytes:
    """A zip, which is not encrypted. That it was made is logged."""
    store = site.store
    roster = site.roster
    person = roster.need(who)
    content = io.BytesIO()
    roster.log(person, Event.DATA_EXPORTED)
    schedule = store.schedules.get(person.schedule or "")
    record = as_json(roster.describe(person)) | {
        "hours": hours_text(schedule.windows) if schedule else None,
        "failed_attempts_in_a_row": store.lockouts.failures(person.id),
    }
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", _CONTENTS)
        archive.writestr("person.json", msgspec.json.format(msgspec.json.encode(record)))
        entries = store.log.numbered(store.log.ids_about(person))
        archive.writestr("log.csv", "".join(as_csv(store.db, entries)).encode("utf-8-sig"))
        for number, region in enumerate(store.faces.regions(person.id), 1):
            archive.writestr(f"photos/{number}.png", cv2.imencode(".png", region.pixels)[1].tobytes())
        for model, template in store.faces.templates_of(person.id).items():
            archive.writestr(f"templates/{model[:12]}.f32", template)
        learnt = {"visits": site.models.acquaintance(person.id), "at_the_camera": site.camera.appearances_of(person.id)}
        archive.writestr("learnt.json", msgspec.json.format(msgspec.json.encode(learnt)))
    return content.getvalue()
