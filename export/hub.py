"""Other people's weights, from huggingface.co. Callers check each file's SHA-256."""

from pathlib import Path

from edge.errors import BundleError


def fetch(repository: str, filename: str, option: str) -> Path:
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return Path(hf_hub_download(repository, filename))
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise BundleError(
            f"cannot download {filename} from huggingface.co/{repository}: "
            f"fetch it on another machine and give its path to {option}"
        ) from error
