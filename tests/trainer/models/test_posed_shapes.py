import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge import Verifier
from edge.vision.geometry import eye_distance
from edge.vision.landmarks import INNER, NOSE_TIP, PUPILS
from edge.vision.photos import load_reduced
from trainer.models.posed_shapes import posed_shapes, shape_through


@given(st.floats(-0.35, 0.35), st.floats(-0.5, 0.5), st.floats(20, 200))
def test_a_shape_passes_through_its_points_and_turns_with_the_nose(nose, roll, size):
    five = size * np.exp(1j * roll) * np.array([-0.5, 0.5, nose + 0.62j, -0.4 + 1.14j, 0.4 + 1.14j])
    shape = shape_through(five)
    np.testing.assert_allclose(shape[[*PUPILS, NOSE_TIP, 48, 54]], five, atol=1e-3)
    if abs(nose) > 0.1:
        assert (abs(shape[0] - five[2]) > abs(shape[14] - five[2])) == (nose > 0)


def test_yunet_s_shapes_lie_near_the_shipped_model_s(shared, yunet, recommended):
    paths = [shared / "data/london/001/neutral.jpg", shared / "data/photos/retry-wall.jpg"]
    ((path, shape),) = posed_shapes(paths, yunet.read_bytes()).items()
    marked = Verifier.load(recommended).analyze(load_reduced(path)[0]).face.landmarks
    assert abs(shape - marked)[INNER].mean() < 0.1 * eye_distance(marked[PUPILS])
