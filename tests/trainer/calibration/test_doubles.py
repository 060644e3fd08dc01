import shutil

from edge.bundle.reader import Bundle
from trainer.calibration.doubles import doubles_across_sets
from trainer.data.read import join, read_data


def test_somebody_in_a_door_s_export_is_found_in_another_set_s_eval(orl, recommended, tmp_path):
    protocol = read_data(orl).protocol()
    twice, once = min(protocol.eval.people), protocol.world[0].subject
    for name, person in (("1", twice), ("2", once)):
        (tmp_path / name).mkdir()
        shutil.copy(orl / person / "7.pgm", tmp_path / name)
    joined = join([protocol, read_data(tmp_path).protocol()])
    assert doubles_across_sets(joined, Bundle.read(recommended)) == {("1/1", f"0/{twice}")}
