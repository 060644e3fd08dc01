import shutil

import pytest

from edge.config import CameraSettings
from edge.devices.replay import replay
from edge.vision.albums import gather
from trainer.data.read import read_data

FILES = {
    "Thumbs.db": b"\xd0\xcf\x11\xe0" + bytes(60),
    "desktop.ini": b"[.ShellClassInfo]",
    "._1.pgm": b"\0\5\x16\7" + bytes(60),
    "IMG_1.AAE": b"<?xml ?>",
    "IMG_1.jpg.xmp": b"<x:xmpmeta/>",
    "IMG_1.MOV": b"\0\0\0\x14ftypqt  " + bytes(60),
    "clip.mp4": b"\0\0\0\x18ftypmp42" + bytes(60),
    "consent form.pdf": b"%PDF-1.7",
    "Icon\r": b"",
}
PICTURES = (
    "@eaDir/1.pgm/SYNOPHOTO_THUMB_M.jpg",
    "__MACOSX/a.jpg",
    ".thumbnails/a.png",
    "$RECYCLE.BIN/a.jpg",
    "MVI_1.THM",
)


def litter(folder, picture):
    for name, content in (FILES | dict.fromkeys([*PICTURES, "#recycle/a.jpg"], picture.read_bytes())).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.fixture
def ada(orl, tmp_path):
    """Three photos, one of them without a suffix, among litter that holds somebody else's face."""
    folder = tmp_path / "site" / "ada"
    litter(folder, orl / "s12/1.pgm")
    for number, name in enumerate(("1.pgm", "2", "10.PGM"), 1):
        shutil.copy(orl / f"s5/{number}.pgm", folder / name)
    return folder


@pytest.mark.parametrize("named", [lambda folder: [folder], lambda folder: sorted(folder.iterdir())])
def test_enroll_and_verify_take_a_folder_or_all_in_it_and_note_the_litter(facelatch, ada, named, tmp_path):
    enrolled, verified = (facelatch(each, "ada", *named(ada), "--state", tmp_path) for each in ("enroll", "verify"))
    assert (enrolled.out, verified.status) == ("enrolled ada from 3 photos\n", 0)
    for name in (*FILES, "@eaDir", "#recycle"):
        assert f"skipped {ada / name}: not a" in enrolled.err


def test_a_damaged_or_missing_photo_or_none_at_all_is_still_an_error(refuses, ada, tmp_path):
    def error(*named):
        return refuses("enroll", "ada", *named, "--state", tmp_path)

    assert "cannot read" in error(ada, ada / "missing")
    assert "Thumbs.db is not a photo" in error(ada / "Thumbs.db")
    assert "no photo among" in error(ada / "Thumbs.db", ada / "@eaDir")
    (tmp_path / "empty").mkdir()
    assert "no photos in" in error(tmp_path / "empty")
    (ada / "3.jpg").write_bytes(b"")
    assert "3.jpg is empty" in error(ada)


def test_a_hidden_photo_counts_only_when_it_is_named_and_links_are_not_followed(ada):
    hidden = shutil.copy(ada / "1.pgm", ada / ".trashed.pgm")
    (ada / "circle").symlink_to(ada)
    assert [path.name for path in gather([ada])[0]] == ["1.pgm", "2", "10.PGM"]
    assert gather([hidden, ada / "._1.pgm"]) == ([hidden], [ada / "._1.pgm"])


def test_a_replay_plays_only_the_photos(ada):
    feed = replay(CameraSettings(str(ada)))
    while feed.next(0):
        pass
    assert (feed.count, feed.failure) == (3, None)


def test_training_reads_no_litter_at_any_depth_or_as_a_person(ada):
    for folder in (ada.parent, ada / "2019"):
        litter(folder, ada / "1.pgm")
    shutil.copy(ada / "1.pgm", ada / "2019/a.pgm")
    names = [photo.name for photo in read_data(ada.parent).protocol().world]
    assert names == ["ada/1.pgm", "ada/10.PGM", "ada/2", "ada/2019/a.pgm"]
