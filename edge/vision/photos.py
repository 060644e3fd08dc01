"""Reads a photo, in any ordinary format whatever its name, as upright BGR bytes."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edge.arrays import Array
from edge.errors import PhotoError
from edge.vision.endings import ended

MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "AVIF", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
_ENOUGH_PIXELS = 3_000_000  # larger photos are reduced by a whole factor, to no fewer: 4K and A4 scans stay whole
MAX_STREAM_BYTES = 256 * 2**20  # the size of a photo that has to be held in memory, such as one from a pipe

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


def load_photo(source: Source) -> Array:
    """Reads a path, a file's bytes, or a binary file object, which is read from its start and left open."""
    return load_reduced(source)[0]


def load_reduced(source: Source) -> tuple[Array, float]:
    """The photo, and its size as a share of the size in the file."""
    if isinstance(source, bytes | bytearray | memoryview):
        return decode_photo(io.BytesIO(bytes(source)), "the photo")
    if isinstance(source, str | os.PathLike):
        try:
            file = Path(source).open("rb")  # noqa: SIM115 - only the opening may give these errors
        except (OSError, ValueError) as error:
            raise _unreadable(os.fspath(source), error) from error
        with file:
            return decode_photo(file, os.fspath(source))
    if not hasattr(source, "read") or isinstance(source, io.TextIOBase):
        raise PhotoError(f"a photo must be a path, bytes or a file opened with 'rb', not {type(source).__name__}")
    name = getattr(source, "name", None)
    return decode_photo(source, name if isinstance(name, str) else "the photo")


def decode_photo(file: IO[bytes], name: str) -> tuple[Array, float]:
    try:
        file = _rewound(file, name)
        if not file.read(1):
            raise PhotoError(f"{name} is empty")
    except PhotoError:
        raise
    except (OSError, ValueError) as error:  # a closed file gives the latter
        raise _unreadable(name, error) from error
    try:
        return _decode(file)
    except Image.DecompressionBombError as error:
        raise PhotoError(f"{name} is too large: the limit is {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise PhotoError(f"{name} is not a photo in a known format, such as JPEG, PNG or HEIC") from error
    except Exception as error:  # decoders fail on damaged files in many ways
        if photo := _decode_unended(file):
            return photo
        raise PhotoError(f"{name} is damaged or truncated: {' '.join(str(error).split())}") from error


def holds_picture(path: Path) -> bool:
    """Judges a file by its header alone. A file that cannot be read may, so that reading it reports the cause."""
    try:
        with path.open("rb") as file, _opened(file):
            return True
    except UnidentifiedImageError:
        return False
    except Exception:  # it begins like a picture, and is damaged or too large
        return True


def _unreadable(name: str, error: Exception) -> PhotoError:
    return PhotoError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}")


def _rewound(file: IO[bytes], name: str) -> IO[bytes]:
    """Decoders seek, so a stream that cannot is copied."""
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
        return file
    copy = io.BytesIO()
    while part := file.read(2**20):
        if copy.tell() + len(part) > MAX_STREAM_BYTES:
            raise PhotoError(f"{name} is too large: the limit for a stream is {MAX_STREAM_BYTES >> 20} MB")
        copy.write(part)
    copy.seek(0)
    return copy


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Image.Image]:
    file.seek(0)
    formats = (*FORMATS, _heif()) if file.read(8).endswith(b"ftyp") else FORMATS
    # Pillow warns of odd metadata, and of sizes below our own limit.
    with warnings.catch_warnings(action="ignore"), Image.open(file, formats=formats) as image:
        yield image


def _decode(file: IO[bytes]) -> tuple[Array, float]:
    with _opened(file) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        return _upright_bgr(image)


def _decode_unended(file: IO[bytes]) -> tuple[Array, float] | None:
    """The photo, if its end marker is all that it lacks."""
    try:
        file.seek(0)
        photos = [_decode(io.BytesIO(copy)) for copy in ended(file.read(MAX_STREAM_BYTES))]
    except Exception:  # the file lacks more, and the first failure is the one to report
        return None
    return photos[0] if photos and all(np.array_equal(pixels, photos[0][0]) for pixels, _ in photos) else None


@cache
def _heif() -> str:
    """Its decoder is slow to load, so that waits for a file of its family."""
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return "HEIF"


def _upright_bgr(image: Image.Image) -> tuple[Array, float]:
    def factor() -> int:
        return max(int((image.width * image.height / _ENOUGH_PIXELS) ** 0.5), 1)

    longest = max(image.size)
    image.draft(None, (max(image.width // factor(), 1), max(image.height // factor(), 1)))
    ImageOps.exif_transpose(image, in_place=True)
    image = _eight_bit(image)
    image = image.reduce(factor())
    return cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR), max(image.size) / longest


def _eight_bit(image: Image.Image) -> Image.Image:
    """Gives RGB bytes. Pillow's own conversion would clip deep grey pictures to white."""
    if image.mode == "F" or image.mode.startswith("I"):
        levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        # Sensors leave 10, 12 or 14 bits in a 16-bit file, and floats run to 1 or to 255.
        top = float(levels.max())
        white = 1 if top < 2 else 2 ** max(int(np.ceil(np.log2(top + 1))), 8) - 1
        image = Image.fromarray(cv2.convertScaleAbs(np.maximum(levels, 0), alpha=255 / white))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
