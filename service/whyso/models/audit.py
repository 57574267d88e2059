"""The checks with which a model refuses fields that it could not answer from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.errors import InvalidModel
from whyso.schema import Feature, Floats, Mask


def require(holds: object, problem: str) -> None:
    if not holds:
        raise InvalidModel(f"The model is not sound: {problem}.")


def require_array(name: str, array: NDArray[Any], dtype: type, *shape: int | None) -> None:
    """Checks type, shape (None for any length) and finiteness, and makes the array read-only."""
    require(array.dtype == dtype, f"'{name}' holds {array.dtype}, not {np.dtype(dtype)}")
    lengths = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(wanted in (None, actual) for wanted, actual in lengths)
    require(fits, f"'{name}' has the wrong shape, {array.shape}")
    require(np.isfinite(array).all(), f"'{name}' holds a value that is not finite")
    array.flags.writeable = False


def require_field(
    model: object, name: str, low: float, high: float, *shape: int | None, dtype: type = float
) -> None:
    require_array(name, getattr(model, name), dtype, *shape)
    require_within(name, getattr(model, name), low, high)


def require_within(name: str, array: NDArray[Any], low: float, high: float) -> None:
    require(((low <= array) & (array <= high)).all(), f"'{name}' holds a value out of range")


def require_probabilities(name: str, array: Floats) -> None:
    require_within(name, array, 0, 1 + 1e-9)
    require(np.allclose(array.sum(axis=-1), 1, rtol=0, atol=1e-6), f"'{name}' do not add up to 1")


def require_stored_rows(features: Sequence[Feature], values: Floats, missing: Mask, largest: float) -> None:
    require_array("values", values, np.float64, None, len(features))
    require(len(values), "there are no stored rows")
    require_array("missing", missing, np.bool_, *values.shape)
    require_within("values", values, -largest, largest)
    for feature, column, nulls in zip(features, values.T, missing.T, strict=True):
        if not feature.numeric:
            unsound = (column < 0) | (column >= len(feature.values)) | (column > np.floor(column))
            require(not (unsound & ~nulls).any(), "a stored row has a category that its feature lacks")
