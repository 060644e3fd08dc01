"""The whole process of one verification, beside scripts that do the same with face_recognition's models."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dlib
import numpy as np

from benchmarks.peers import MODELS, RESNET
from benchmarks.rounds import interleaved
from edge.arrays import Array
from edge.matching.timing import Times

FACELATCH = str(Path(sys.executable).with_name("facelatch"))
_ROUNDS = 25
_SCRIPT = """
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
        lean = [sys.executable, "-c", _SCRIPT, probe, MODELS / "shape_predictor_5_face_landmarks.dat", RESNET, stored]
        unused = _stand_in_for_68_points(scratch / "68.dat"), MODELS / "mmod_human_face_detector.dat"
        commands = {"dlib, loading all that face_recognition does": [*lean, *unused], "dlib, only what it needs": lean}
        for path in bundles:
            options: list[str | Path] = ["--state", scratch / path.name, "--bundle", path]
            subprocess.run([FACELATCH, "enroll", "visitor", photo, *options], check=True, capture_output=True)
            commands[path.name] = [FACELATCH, "verify", "visitor", probe, *options]

        def call(name: str, _: int) -> None:
            result = subprocess.run(list(map(str, commands[name])), capture_output=True)
            assert result.stdout, result.stderr

        return interleaved({name: partial(call, name) for name in commands}, _ROUNDS)
