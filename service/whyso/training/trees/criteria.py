"""Split criteria, computed from the totals of the branches. Gains are proportional to the rows' weight."""

import math

import numpy as np

from whyso.schema import Floats
from whyso.training.compiled import inlined

GAIN, GAIN_RATIO, GINI, TWOING, SQUARED_ERROR = range(5)

# Scores this close are tied, so that the order of a sum cannot choose a split.
TIE = 1e-10

_NATS_PER_BIT = math.log(2)
_WHOLE_COUNTS = 1024
_X_LOG_X = np.arange(_WHOLE_COUNTS) * np.log2(np.maximum(np.arange(_WHOLE_COUNTS), 1))


@inlined
def x_log_x(weight: float) -> float:
    if weight <= 0:
        return 0.0
    if weight < _WHOLE_COUNTS and weight == int(weight):
        return float(_X_LOG_X[int(weight)])
    return weight * math.log2(weight)


@inlined
def purity(criterion: int, totals: Floats) -> float:
    """Impurity times weight, negated, and without a term that no split changes.

    Gini is the squared error of the class indicators, so the two have one formula.
    """
    entropic, total = criterion <= GAIN_RATIO, 0.0
    for k in range(len(totals) - 1):
        total += x_log_x(totals[k]) if entropic else totals[k] * totals[k]
    weight: float = totals[-1]
    return total - x_log_x(weight) if entropic else total / weight


@inlined
def impurity(criterion: int, totals: Floats) -> float:
    """Per unit of weight, in the units of the criterion's gains. A numeric target has been standardised."""
    if criterion == SQUARED_ERROR:
        return 1.0
    node_weight: float = totals[-1]
    mean_purity = purity(criterion, totals) / node_weight
    if criterion <= GAIN_RATIO:
        return -mean_purity
    return (1 - mean_purity) / (2 if criterion == TWOING else 1)


@inlined
def binary_gain(criterion: int, left: Floats, both: Floats, purity_of_both: float) -> float:
    left_weight: float = left[-1]
    right_weight: float = both[-1] - left_weight
    total = 0.0
    if criterion <= GAIN_RATIO:
        for k in range(len(both) - 1):
            total += x_log_x(left[k]) + x_log_x(both[k] - left[k])
        return total - x_log_x(left_weight) - x_log_x(right_weight) - purity_of_both
    for k in range(len(both) - 1):
        difference = left[k] / left_weight - (both[k] - left[k]) / right_weight
        total += abs(difference) if criterion == TWOING else difference * difference
    if criterion == TWOING:
        total = total * total / 4
    return total * left_weight * right_weight / (left_weight + right_weight)


@inlined
def may_gain(criterion: int, left: Floats, both: Floats, wanted: float) -> bool:
    """Spares most cuts their logarithms: an information gain in nats is at most the chi-square statistic."""
    if criterion > GAIN_RATIO:
        return True
    share, squares = left[-1] / both[-1], 0.0
    for k in range(len(both) - 1):
        excess = left[k] - share * both[k]
        squares += excess * excess / max(both[k], TIE)
    return bool(squares >= wanted * _NATS_PER_BIT * share * (1 - share))


@inlined
def follows(direction: int, left: Floats, both: Floats) -> bool:
    """Whether the first class's share moves in the direction, if there is one, from the left to the right."""
    return direction == 0 or bool(direction * (both[0] / both[-1] - left[0] / left[-1]) > TIE)


@inlined
def split_information(left_weight: float, known_weight: float, node_weight: float) -> float:
    sizes = x_log_x(left_weight) + x_log_x(known_weight - left_weight) + x_log_x(node_weight - known_weight)
    return (x_log_x(node_weight) - sizes) / node_weight


@inlined
def score(criterion: int, gain: float, information: float) -> float:
    """What splits are ranked by."""
    return gain / information if criterion == GAIN_RATIO else gain
