"""A data set with one sub-folder of photos for each person."""

from itertools import chain
from pathlib import Path

import numpy as np

from edge.errors import DataError
from edge.vision.albums import is_album, photos_under
from trainer.data.model import DataSet, Photo, Protocol, trials_of

_MOST_IN_A_GROUP = 500  # of dev and of eval, whose cost grows with the square of their people


def read_folders(root: Path, seed: int) -> DataSet:
    """Half the people train, a quarter calibrate and a quarter measure."""
    people = []
    for folder in sorted(each for each in root.iterdir() if is_album(each) and each.name[0] != "_"):
        paths = sorted(photos_under(folder))
        if paths:
            people.append([Photo(path, path.relative_to(root).as_posix(), folder.name) for path in paths])
    if not people:
        raise DataError(f"the data set {root} is empty: it needs faces.csv, or a folder of photos for each person")
    shuffled = [people[i] for i in np.random.default_rng(seed).permutation(len(people))]
    shuffled.sort(key=lambda photos: len(photos) == 1)  # one photo cannot both enrol and probe
    held = min(len(people) // 2, sum(len(photos) > 1 for photos in people), 2 * _MOST_IN_A_GROUP)
    dev, held_out, world = shuffled[: held - held // 2], shuffled[held - held // 2 : held], shuffled[held:]
    protocol = Protocol(list(chain(*world)), trials_of(chain(*dev)), trials_of(chain(*held_out)))
    return DataSet(root, {"P": protocol}, has_own_groups=False)
