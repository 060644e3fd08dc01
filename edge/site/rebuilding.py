"""Makes a bundle's templates from the stored photos, on all cores, beside a running door."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, pairwise
from typing import NamedTuple

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.matching.verifier import Verifier
from edge.store.database import Database
from edge.store.faces import Faces, region_of

_BATCH = 25  # people rebuilt in one transaction, which a running door has to wait for


class _Batch(NamedTuple):
    version: object  # the version of the faces, before their photos were read
    jobs: dict[str, Future[Array]]


def rebuild_templates(db: Database, faces: Faces, bundle: Bundle) -> int:
    """Makes the templates of those who lack one, and counts them."""
    if not (people := faces.lacking(bundle.model)):
        return 0
    matcher = Verifier(bundle).matcher

    def rebuild(pictures: list[bytes]) -> Array:
        return matcher.rebuild([region_of(each) for each in pictures])

    def started(pool: ThreadPoolExecutor) -> Iterator[_Batch]:
        for start in range(0, len(people), _BATCH):
            version = faces.version()
            stored = ((name, faces.pictures(name)) for name in people[start : start + _BATCH])
            yield _Batch(version, {name: pool.submit(rebuild, pictures) for name, pictures in stored if pictures})

    with ThreadPoolExecutor(os.cpu_count()) as pool:  # the graphs and OpenCV run without the interpreter's lock
        # The next batch is under way while this one is written, so that no core waits for the disk.
        for batch, _ in pairwise(chain(started(pool), [None])):
            assert batch
            templates = {name: job.result() for name, job in batch.jobs.items()}
            with db.transaction():
                # After an enrolment meanwhile these may be stale; the door then rebuilds them when claimed.
                for name, template in templates.items() if batch.version == faces.version() else ():
                    faces.add_template(name, bundle.model, template)
    return len(people)
