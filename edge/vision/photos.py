"""Reads a photo, in any ordinary format whatever its name, as upright BGR bytes."""

import warnings
from functools import cache
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edge.arrays import Array
from edge.errors import PhotoError

MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "AVIF", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
_ENOUGH_PIXELS = 2_000_000  # larger photos are reduced by a whole factor, to no fewer than this
_NOT_PHOTOS = {".txt", ".md", ".csv", ".json", ".toml", ".xml", ".xmp", ".aae", ".db", ".ini", ".pos"}


def is_photo_name(path: Path) -> bool:
    """In a folder of photos, any file but the hidden ones and the notes that gather there."""
    return path.is_file() and not path.name.startswith(".") and path.suffix.lower() not in _NOT_PHOTOS


def load_photo(path: str | Path) -> Array:
    return load_reduced(path)[0]


def load_reduced(path: str | Path) -> tuple[Array, float]:
    """The photo, and its size as a share of the size in the file."""
    try:
        with Path(path).open("rb") as file:
            return decode_photo(file, str(path))
    except OSError as error:
        raise PhotoError(f"cannot read {path}: {error.strerror}") from error


def decode_photo(file: IO[bytes], name: str) -> tuple[Array, float]:
    if not (start := file.read(8)):
        raise PhotoError(f"{name} is empty")
    formats = (*FORMATS, _heif()) if start.endswith(b"ftyp") else FORMATS
    too_large = f"{name} is too large: the limit is {MAX_PIXELS // 10**6} megapixels"
    try:
        # Pillow warns of odd metadata, and of sizes below our own limit.
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=formats) as image:
            if image.width * image.height <= MAX_PIXELS:
                return _upright_bgr(image)
    except Image.DecompressionBombError as error:
        raise PhotoError(too_large) from error
    except UnidentifiedImageError as error:
        raise PhotoError(f"{name} is not a photo in a known format, such as JPEG, PNG or HEIC") from error
    except Exception as error:  # decoders fail on damaged files in many ways
        raise PhotoError(f"{name} is damaged or truncated: {' '.join(str(error).split())}") from error
    raise PhotoError(too_large)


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
    """RGB bytes. Pillow's own conversion would clip deep grey pictures to white."""
    if image.mode == "F" or image.mode.startswith("I"):
        levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        # Sensors leave 10, 12 or 14 bits in a 16-bit file, and floats run to 1 or to 255.
        top = float(levels.max())
        white = 1 if top < 2 else 2 ** max(int(np.ceil(np.log2(top + 1))), 8) - 1
        image = Image.fromarray(cv2.convertScaleAbs(np.maximum(levels, 0), alpha=255 / white))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
