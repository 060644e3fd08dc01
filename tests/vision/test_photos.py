import io
import os
import re

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFile

from edge import PhotoError, load_photo
from edge.vision.photos import decode_photo

pillow_heif.register_heif_opener()
Y, X = np.mgrid[:48, :64]
RGB = np.dstack([4 * X, 5 * Y, 2 * (X + Y)]).astype(np.uint8)
GREY = RGB[..., 0]
# What a camera stores for each EXIF orientation, given the upright picture.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def decoded(content):
    return decode_photo(io.BytesIO(content), "photo")[0]


def difference(bgr, rgb):
    return abs(bgr[..., ::-1].astype(int) - rgb).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(orientation, kind):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(Image.fromarray(STORED[orientation](RGB)), kind, exif=exif.tobytes())
    assert difference(decoded(content), RGB) < 4


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "HEIF", "AVIF", "JPEG2000"])
def test_the_extension_does_not_matter(kind, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(encoded(Image.fromarray(RGB), kind))
    assert difference(load_photo(tmp_path / "photo.jpg"), RGB) < 6


@pytest.mark.parametrize("mode", ["RGBA", "CMYK", "P", "YCbCr", "LAB"])
def test_colour_modes_give_the_same_picture(mode):
    assert difference(decoded(encoded(Image.fromarray(RGB).convert(mode), "TIFF")), RGB) < (20 if mode == "P" else 3)


@pytest.mark.parametrize(
    "levels",
    [
        GREY.astype("u2") * 257,
        GREY.astype(">u2") * 257,
        GREY.astype("u2") * 16,
        GREY.astype("i4") * 257,
        GREY / np.float32(255),
        GREY.astype("f4"),
    ],
)
def test_deep_grey_pictures_are_scaled_not_clipped(levels):
    assert difference(decoded(encoded(Image.fromarray(levels), "TIFF")), GREY[..., None]) < 1.5


def test_an_oversized_picture_is_refused_from_its_header():
    with pytest.raises(PhotoError, match="too large"):
        decoded(b"P5 13000 10000 255 ")
    with pytest.raises(PhotoError, match="too large"):
        decoded(b"P5 60000 60000 255 ")


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "BMP", "GIF", "HEIF"]), st.data())
def test_damage_gives_a_picture_or_a_clear_error(kind, data):
    content = bytearray(encoded(Image.fromarray(RGB), kind))
    for _ in range(3):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    try:
        picture = decoded(bytes(content[: data.draw(st.sampled_from([None, 40, len(content) // 2]))]))
    except PhotoError as error:
        assert str(error).startswith("photo is ") and "\n" not in str(error)
    else:
        assert picture.dtype == np.uint8 and picture.shape[2] == 3


TEXTURED = Image.fromarray(RGB + np.random.default_rng(0).integers(0, 3, RGB.shape, np.uint8) * 9).resize((160, 120))
WHOLE = {
    "baseline": encoded(TEXTURED, "JPEG", quality=90),
    "grey": encoded(TEXTURED.convert("L"), "JPEG", optimize=True),
    "restarts": encoded(TEXTURED, "JPEG", restart_marker_rows=1),
    "thumbnail": encoded(TEXTURED, "JPEG", comment=encoded(Image.fromarray(RGB), "JPEG")),
    "progressive": encoded(TEXTURED, "JPEG", quality=90, progressive=True),
    "progressive restarts": encoded(TEXTURED, "JPEG", quality=90, progressive=True, restart_marker_rows=2),
    "png": encoded(TEXTURED, "PNG"),
}


@pytest.mark.parametrize("kind", WHOLE)
@given(trailer=st.binary(max_size=40) | st.sampled_from([b"\xff", bytes(3000), b"a camera's note", WHOLE["grey"]]))
def test_a_whole_picture_needs_no_end_marker(kind, trailer):
    unended = WHOLE[kind][: -12 if kind == "png" else -2]
    np.testing.assert_array_equal(decoded(unended + trailer), decoded(WHOLE[kind]))
    assert not ImageFile.LOAD_TRUNCATED_IMAGES


@pytest.mark.parametrize("kind", WHOLE)
def test_a_picture_that_is_cut_short_is_refused_even_between_scans_or_at_a_restart(kind):
    content = WHOLE[kind]
    markers = [match.start() for match in re.finditer(rb"\xff[\xc4\xda\xd0-\xd7]", content[:-40])]
    for end in [len(content) * percent // 100 for percent in range(60, 100)] + markers + [at + 2 for at in markers]:
        with pytest.raises(PhotoError, match=r"truncated|not a photo"):
            decoded(content[:end])


def test_reported_photos_without_an_end_marker_load_and_a_truncated_one_does_not(shared):
    bare, with_trailer = (load_photo(path) for path in sorted(shared.glob("data/reported/no-end-marker*.jpg")))
    np.testing.assert_array_equal(bare, with_trailer)
    with pytest.raises(PhotoError, match="truncated"):
        load_photo(shared / "data/photos/error-truncated.jpg")


class Trickle:
    """Has nothing but `read`, which gives a little at a time."""

    def __init__(self, content):
        self._file = io.BytesIO(content)

    def read(self, size):
        return self._file.read(min(size, 100))


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "HEIF"])
def test_a_photo_comes_from_bytes_or_any_binary_file(kind):
    content = encoded(Image.fromarray(RGB), kind)
    (just_written := io.BytesIO()).write(content)
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        for source in (content, bytearray(content), memoryview(content), just_written, pipe, Trickle(content)):
            assert difference(load_photo(source), RGB) < 4
        assert not pipe.closed and not just_written.closed


def test_a_source_that_cannot_give_a_photo_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr("edge.vision.photos.MAX_STREAM_BYTES", 1000)
    (closed := io.BytesIO(WHOLE["png"])).close()
    for source, cause in [
        (b"", "is empty"),
        (io.StringIO("text"), "opened with 'rb'"),
        (RGB, "not ndarray"),
        (closed, "closed file"),
        ("a\0b", "null byte"),
        (Trickle(WHOLE["png"]), "too large"),
    ]:
        with pytest.raises(PhotoError, match=cause):
            load_photo(source)
