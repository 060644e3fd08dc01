"""Face verification at the door."""

from edge.errors import BundleError, EnrolmentError, EnrolmentWarning, FacelatchError, PhotoError, UnknownPersonError
from edge.matching.analyzer import Sample
from edge.matching.policy import Decision, Outcome
from edge.matching.verifier import Verifier
from edge.vision.hints import Hint
from edge.vision.photos import load_photo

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
    "UnknownPersonError",
    "Verifier",
    "load_photo",
]
