"""Principal components of the crops: the eigenface baselines, and the average face of QM3."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.utils.extmath import randomized_svd

from edge.arrays import Array, Pack
from edge.errors import DataError
from edge.vision.face import CROP_HEIGHT, CROP_WIDTH

MAX_CROPS = 2000
_VARIANCE_KEPT = 0.95
_AVERAGE_EIGENFACES = 8


def train_eigenfaces(crops: Array) -> Pack:
    """Each colour channel has its own components."""
    if len(crops) < 3:
        raise DataError("the world group has too few photos for eigenfaces")
    pack: Pack = {}
    for i, channel in enumerate(np.hsplit(crops, crops.shape[1] // (CROP_HEIGHT * CROP_WIDTH))):
        pca = PCA(_VARIANCE_KEPT, svd_solver="full").fit(channel)
        pack |= {f"centre{i}": pca.mean_, f"projection{i}": pca.components_.T.astype(np.float16)}
    return pack


def average_face(crops: Array) -> Array:
    """The mean face as the first eight eigenfaces rebuild it: its light and pose without the detail."""
    eigenfaces = randomized_svd(crops, min(_AVERAGE_EIGENFACES, len(crops)), random_state=0)[2]
    face: Array = (crops.mean(axis=0) @ eigenfaces.T @ eigenfaces).reshape(CROP_HEIGHT, CROP_WIDTH)
    return face.astype(np.float32)
