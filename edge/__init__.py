"""Face verification at the door.

The names are imported when they are first used, so that a command starts before numpy and OpenCV do.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from edge.errors import (
    BundleError,
    EnrolmentError,
    EnrolmentWarning,
    FacelatchError,
    PhotoError,
    StoreError,
    UnknownPersonError,
)

__version__ = "0.3.0"

# onnxruntime uploads usage events unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_HOMES = {
    "Decision": "edge.matching.policy",
    "Hint": "edge.vision.hints",
    "Outcome": "edge.matching.policy",
    "Sample": "edge.matching.sample",
    "Site": "edge.site.site",
    "Verifier": "edge.matching.verifier",
    "load_photo": "edge.vision.photos",
}

if TYPE_CHECKING:
    from edge.matching.policy import Decision, Outcome
    from edge.matching.sample import Sample
    from edge.matching.verifier import Verifier
    from edge.site.site import Site
    from edge.vision.hints import Hint
    from edge.vision.photos import load_photo
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'edge' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]


__all__ = [
    "BundleError",
    "Decision",
    "EnrolmentError",
    "EnrolmentWarning",
    "FacelatchError",
    "Hint",
    "Outcome",
    "PhotoError",
    "Sample",
    "Site",
    "StoreError",
    "UnknownPersonError",
    "Verifier",
    "load_photo",
]
