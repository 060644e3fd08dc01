"""Exports those who agreed to it as a data set, so that a site can retrain on its own camera."""

from pathlib import Path

import cv2

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.errors import StoreError
from edge.files import write_atomically
from edge.site.site import Site


def export_people(site: Site, folder: Path) -> int:
    """Writes people under numbers, not names, and all in `world`: a handful of photos can train but not calibrate."""
    store = site.store
    willing = (each for each in store.people.everyone() if each.consent and each.consent.training)
    people = [each for each in willing if each.face and not store.faces.same_face_as(each.id)]
    if not people:
        raise StoreError("nobody with a face has agreed to training: see facelatch people consent --training")
    if folder.exists() and any(folder.iterdir()):
        raise StoreError(f"{folder} is not empty: photos of people who have since withdrawn could remain in it")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lines = ["path,subject,group,role"]
    for number, person in enumerate(people, 1):
        store.log.append(Entry(Kind.PERSON, person.name, Event.EXPORTED_FOR_TRAINING, person_id=person.id))
        for index, region in enumerate(store.faces.regions(person.id), 1):
            write_atomically(folder / f"{number}/{index}.png", cv2.imencode(".png", region.pixels)[1].tobytes(), 0o600)
            lines.append(f"{number}/{index}.png,{number},world,train")
    write_atomically(folder / "faces.csv", "\n".join([*lines, ""]).encode())
    return len(people)
