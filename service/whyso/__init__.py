"""Classifiers that people can read, served with the reason for every answer.

The names here, `whyso.api.create_app`, the commands and the routes are the interface. The rest is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whyso.errors import MissingExtra, WhysoError

if TYPE_CHECKING:
    from whyso.evaluation.frames import evaluate
    from whyso.inference.predictor import load
    from whyso.training.estimator import Classifier

__all__ = ["Classifier", "WhysoError", "evaluate", "load"]

# Imported on first use, so that a server or a quick command never pays for the training libraries.
_HOMES = {
    "Classifier": "whyso.training.estimator",
    "evaluate": "whyso.evaluation.frames",
    "load": "whyso.inference.predictor",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whyso' has no attribute {name!r}")
    try:
        return getattr(import_module(_HOMES[name]), name)
    except ModuleNotFoundError as error:
        raise MissingExtra.named("train", f"whyso.{name}") from error
