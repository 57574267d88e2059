"""The function that a pickled model names. It must not move."""

from whyso.inference.predictor import Predictor
from whyso.store.format.model_file import from_bytes


def _unpickle(content: bytes) -> Predictor:
    return Predictor(*from_bytes(content))
