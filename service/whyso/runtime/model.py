"""The names under which models are pickled."""

from whyso.inference.predictor import _unpickle

__all__ = ["_unpickle"]
