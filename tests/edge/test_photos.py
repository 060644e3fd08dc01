import io

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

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
