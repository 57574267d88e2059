"""Range checks and weighted statistics of training columns."""

import numpy as np

from whyso.errors import InvalidInput, shown
from whyso.models.additive.model import LARGEST_NUMBER
from whyso.schema import Floats
from whyso.tables.datasets.dataset import Dataset


def require_moderate_numbers(data: Dataset, largest: float = LARGEST_NUMBER) -> None:
    for feature, column in zip(data.schema.features, data.columns, strict=True):
        if (np.abs(column) > largest).any():
            raise InvalidInput(
                f"The column {shown(feature.name)} has a number beyond ±{largest:g}; rescale it."
            )


def mean_and_deviation(numbers: Floats, weights: Floats) -> tuple[float, float]:
    """The deviation is the population's. It is exactly 0 for equal numbers, and tiny ones do not vanish."""
    low, width = float(numbers.min()), float(np.ptp(numbers))
    if not width:
        return low, 0.0
    scaled = (numbers - low) / width
    mean = np.average(scaled, weights=weights)
    return low + width * float(mean), width * float(np.average((scaled - mean) ** 2, weights=weights)) ** 0.5
