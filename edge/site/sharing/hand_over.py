"""A lone door's people as a folder that `people import` takes, for the owner of the site that it is to join."""

import codecs
from pathlib import Path

import cv2

from edge.access.doors import clean_door_name
from edge.access.events import Event
from edge.errors import StoreError
from edge.files import write_atomically
from edge.sheets import csv_lines
from edge.site.importing.columns import HANDED_OVER, WRITTEN, cells_of
from edge.site.site import Site


def hand_over(site: Site, folder: Path, door: str | None = None) -> int:
    """Returns the number of people. Those who are new to the site get that `door` alone. PINs cannot be handed over."""
    limits = {"doors": clean_door_name(door)} if door else {}
    if folder.exists() and any(folder.iterdir()):
        raise StoreError(f"{folder} is not empty")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    rows = [[*WRITTEN, "photo", HANDED_OVER]]
    people = site.roster.listed()
    for person in people:
        regions = site.store.faces.regions(person.id)
        cells = cells_of(person) | limits
        site.roster.log(site.roster.need(person.id), Event.HANDED_OVER)
        for number, region in enumerate(regions, 1):
            write_atomically(
                folder / f"{person.id}/{number}.png", cv2.imencode(".png", region.pixels)[1].tobytes(), 0o600
            )
        rows.append([*(cells[column] for column in WRITTEN), person.id if regions else "", "yes"])
    write_atomically(folder / "people.csv", codecs.BOM_UTF8 + csv_lines(rows, "\r\n").encode(), 0o600)
    return len(people)
