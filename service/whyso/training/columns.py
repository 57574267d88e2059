"""Range checks and weighted statistics of training columns."""

from collections.abc import Iterable

import numpy as np

from whyso.errors import InvalidInput, shown
from whyso.schema import Floats
from whyso.tables.datasets.dataset import Dataset


def require_moderate_numbers(data: Dataset, positions: Iterable[int], largest: float) -> None:
    for position in positions:
        if (np.abs(data.columns[position]) > largest).any():
            name = data.schema.features[position].name
            raise InvalidInput(f"The column {shown(name)} has a number beyond ±{largest:g}; rescale it.")


def varies(column: Floats) -> bool:
    """Whether the rows differ in this column, if only by a null."""
    missing = np.isnan(column)
    return not missing.all() and bool(missing.any() or column.min() < column.max())


def weighted_values(column: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """A column's distinct numbers in order, and the share of the known rows that has each."""
    known = ~np.isnan(column)
    numbers, inverse = np.unique(column[known], return_inverse=True)
    totals = np.bincount(inverse, weights[known])
    return numbers, totals / totals.sum()


def mean_and_deviation(numbers: Floats, weights: Floats) -> tuple[float, float]:
    """The deviation is the population's. It is exactly 0 for equal numbers, and tiny ones do not vanish."""
    low, width = float(numbers.min()), float(np.ptp(numbers))
    if not width:
        return low, 0.0
    scaled = (numbers - low) / width
    mean = np.average(scaled, weights=weights)
    return low + width * float(mean), width * float(np.average((scaled - mean) ** 2, weights=weights)) ** 0.5
