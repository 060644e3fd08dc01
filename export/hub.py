"""Other people's weights: from a folder, from this machine's cache, or from huggingface.co."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge.bundle.reader import MAX_BYTES, sha256
from edge.errors import BundleError
from edge.files import read_at_most, write_atomically

_BY_FOLDER = "put it in a folder and give that to --models"


@dataclass(frozen=True)
class Published:
    repository: str
    filename: str
    sha256: str
    host: str = "huggingface.co"

    def __str__(self) -> str:
        return f"{self.filename} from {self.host}/{self.repository}"

    def read(self, path: Path) -> bytes | None:
        """The file's content, only if it is the published one."""
        content = read_at_most(path, MAX_BYTES)
        return content if content and sha256(content) == self.sha256 else None


YUNET = Published(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
SFACE = Published(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
MINIFASNETS = tuple(
    Published("minivision-ai/Silent-Face-Anti-Spoofing", filename, digest, "github.com")  # never downloaded
    for filename, digest in (
        ("2.7_80x80_MiniFASNetV2.pth", "a5eb02e1843f19b5386b953cc4c9f011c3f985d0ee2bb9819eea9a142099bec0"),
        ("4_0_0_80x80_MiniFASNetV1SE.pth", "84ee1d37d96894d5e82de5a57df044ef80a58be2b218b5ed7cdfd875ec2f5990"),
    )
)


def obtain(published: Published, models: Path | None, remedy: str = _BY_FOLDER) -> bytes:
    """Downloads the file unless it is at hand. `remedy` says how to supply a copy from another machine."""
    if content := at_hand(published, models):
        return content
    if content := published.read(_download(published.repository, published.filename, remedy)):
        return content
    raise BundleError(f"the download of {published} has the wrong SHA-256: fetch it on another machine, then {remedy}")


def at_hand(published: Published, models: Path | None) -> bytes | None:
    """From the folder `models`, or else from this machine's caches. It never uses the network."""
    if models is not None:
        if not models.is_dir():
            raise BundleError(f"--models takes a folder, and there is no folder {models}")
        path = models / published.filename
        if path.exists():
            if content := published.read(path):
                return content
            raise BundleError(f"{path}, in the folder of --models, is not {published}: its SHA-256 differs")
    for path in _cached(published):
        with suppress(OSError):  # a cache that is missing or damaged only means a download
            if content := published.read(path):
                return content
    return None


def keep(published: Published, content: bytes) -> None:
    """Leaves a copy for `at_hand`, where the cache can be written."""
    if at_hand(published, None) is None:
        with suppress(OSError):
            write_atomically(_kept(published), content)


def _kept(published: Published) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE) / "facelatch" / published.filename


def _cached(published: Published) -> Iterator[Path]:
    from huggingface_hub import try_to_load_from_cache

    yield _kept(published)
    with suppress(OSError):
        path = try_to_load_from_cache(published.repository, published.filename)
        if isinstance(path, str):
            yield Path(path)


def _download(repository: str, filename: str, remedy: str) -> Path:
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # its retries would bury the line that matters
    try:
        return Path(hf_hub_download(repository, filename, force_download=True))
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        cause = f" ({error.filename}: {error.strerror})" if isinstance(error, OSError) and error.filename else ""
        raise BundleError(
            f"cannot download {filename} from huggingface.co/{repository}{cause}: "
            f"fetch it on another machine, then {remedy}"
        ) from error
