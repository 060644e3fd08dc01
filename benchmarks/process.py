"""The whole process of one verification, beside scripts that do the same with OpenCV's or with dlib's models."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dlib
import numpy as np

from benchmarks.peers import MODELS, RESNET, OpenCv
from benchmarks.rounds import interleaved
from edge import Site, load_photo
from edge.arrays import Array
from edge.matching.timing import Times
from export.hub import SFACE, YUNET

FACELATCH = str(Path(sys.executable).with_name("facelatch"))
_ROUNDS = 25
_OURS, _TARGET = "facelatch verify", 1.5
_OPENCV_SCRIPT = """
import sys, cv2, numpy
photo, yunet, sface, template, threads = sys.argv[1:]
cv2.setNumThreads(int(threads))
picture = cv2.imread(photo)
_, faces = cv2.FaceDetectorYN.create(yunet, "", picture.shape[1::-1], 0.6).detect(picture)
network = cv2.FaceRecognizerSF.create(sface, "")
feature = network.feature(network.alignCrop(picture, faces[0]))
print(network.match(feature, numpy.load(template)[None]) >= 0.363)
"""
_DLIB_SCRIPT = """
import sys, dlib, numpy, PIL.Image
photo, points, network, template, *unused = sys.argv[1:]
loaded = [load(path) for load, path in zip((dlib.shape_predictor, dlib.cnn_face_detection_model_v1), unused)]
picture = numpy.array(PIL.Image.open(photo).convert("RGB"))
points = dlib.shape_predictor(points)(picture, dlib.get_frontal_face_detector()(picture, 1)[0])
encoding = dlib.face_recognition_model_v1(network).compute_face_descriptor(picture, points, 1)
print(numpy.linalg.norm(numpy.array(encoding) - numpy.load(template)) <= 0.6)
"""


def _stand_in_for_68_points(path: Path) -> Path:
    """Importing face_recognition loads a 68-point model whose licence is non-commercial. This one is only as large."""
    rng, options = np.random.default_rng(0), dlib.shape_predictor_training_options()
    options.cascade_depth, options.feature_pool_size, options.oversampling_amount = 15, 500, 20
    options.num_test_splits, options.nu = 1, 0.001
    pictures = list(rng.integers(0, 256, (20, 64, 64), np.uint8))
    shapes = [[dlib.point(*point) for point in shape] for shape in rng.integers(0, 64, (20, 68, 2)).tolist()]
    faces = [[dlib.full_object_detection(dlib.rectangle(0, 0, 63, 63), shape)] for shape in shapes]
    dlib.train_shape_predictor(pictures, faces, options).save(str(path))
    return path


def whole_processes(bundles: list[Path], photo: Path, probe: Path, template: Array) -> Times:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        stored = scratch / "template.npy"
        np.save(stored, template)
        points = MODELS / "shape_predictor_5_face_landmarks.dat"
        lean = [sys.executable, "-c", _DLIB_SCRIPT, probe, points, RESNET, stored]
        unused = _stand_in_for_68_points(scratch / "68.dat"), MODELS / "mmod_human_face_detector.dat"
        commands = {"dlib, loading all that face_recognition does": [*lean, *unused], "dlib, only what it needs": lean}
        for path in bundles:
            options: list[str | Path] = ["--state", scratch / path.name, "--bundle", path]
            subprocess.run([FACELATCH, "enroll", "visitor", photo, *options], check=True, capture_output=True)
            commands[path.name] = [FACELATCH, "verify", "visitor", probe, *options]
        return _timed(commands, scratch)


def beside_opencv(bundle: Path, photo: Path, probe: Path, models: Path) -> Times:
    """With the bundle installed, as at a door."""
    with TemporaryDirectory() as name:
        scratch = Path(name)
        with Site.open(scratch / "state") as site:
            site.installer.install_built(bundle.read_bytes())
            site.enroll("visitor", photo)
        np.save(stored := scratch / "template.npy", np.asarray(OpenCv(models).encode(load_photo(photo))))
        peer = [sys.executable, "-c", _OPENCV_SCRIPT, probe, models / YUNET.filename, models / SFACE.filename, stored]
        ours = [FACELATCH, "verify", "visitor", probe, "--state", scratch / "state"]
        return _timed({_OURS: ours, "OpenCV, one thread": [*peer, 1], "OpenCV, all cores": [*peer, -1]}, scratch)


def _timed(commands: Mapping[str, Sequence[object]], scratch: Path) -> Times:
    """A first run of each leaves its modules compiled, as an install does."""
    compiling = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(scratch / "compiled")}
    environment = os.environ | compiling | {"OPENBLAS_NUM_THREADS": "1"}  # as the facelatch command sets it

    def call(name: str, _: int) -> None:
        result = subprocess.run(list(map(str, commands[name])), capture_output=True, env=environment)
        assert result.stdout, result.stderr

    work: dict[str, Callable[[int], object]] = {name: partial(call, name) for name in commands}
    interleaved(work, 1)
    return interleaved(work, _ROUNDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bundle", "photo", "probe"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--models", type=Path, required=True, metavar="DIR", help="for the OpenCV peer")
    args = parser.parse_args()
    times = beside_opencv(args.bundle, args.photo, args.probe, args.models)
    ratio = times.median(_OURS) / min(times.median(name) for name in times if name != _OURS)
    print(times.table(), f"{_OURS}: {ratio:.2f} times the faster script (target: at most {_TARGET})", sep="\n")


if __name__ == "__main__":
    main()
