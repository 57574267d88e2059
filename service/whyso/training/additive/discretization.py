"""Supervised discretisation: cut where entropy falls most, for as long as a cut passes the MDL test.

Fayyad and Irani, "Multi-Interval Discretization of Continuous-Valued Attributes", 1993.
"""

import math
from collections import deque

import numpy as np
from scipy.special import xlogy

from whyso.models.bayes.model import MAX_EDGES
from whyso.schema import Floats
from whyso.schema.numbers import short_threshold


def mdl_edges(numbers: Floats, counts: Floats) -> list[float]:
    """`numbers` are distinct and sorted, and `counts` is [number, class]."""
    cuts: list[int] = []
    intervals = deque([(0, len(numbers))])
    while intervals and len(cuts) < MAX_EDGES:
        start, stop = intervals.popleft()
        if stop - start > 1 and _passes_mdl(counts[start:stop], cut := _best_cut(counts[start:stop])):
            cuts.append(start + cut)
            intervals += [(start, start + cut), (start + cut, stop)]
    return [short_threshold(numbers[cut - 1], numbers[cut]) for cut in sorted(cuts)]


def best_edge(numbers: Floats, counts: Floats) -> float:
    cut = _best_cut(counts)
    return short_threshold(numbers[cut - 1], numbers[cut])


def _information(counts: Floats) -> Floats:
    """Entropy in nats, times the number of rows. Classes are on the last axis."""
    totals = counts.sum(axis=-1)
    information: Floats = xlogy(totals, totals) - xlogy(counts, counts).sum(axis=-1)
    return information


def _best_cut(counts: Floats) -> int:
    below, above = counts.cumsum(axis=0)[:-1], counts[::-1].cumsum(axis=0)[-2::-1]
    left = _information(below) + _information(above)
    # The first of the cuts that differ only by rounding.
    return int(np.argmax(left <= left.min() + 1e-12 * counts.sum())) + 1


def _passes_mdl(counts: Floats, cut: int) -> bool:
    parts = np.array([counts.sum(axis=0), counts[:cut].sum(axis=0), counts[cut:].sum(axis=0)])
    information, classes = _information(parts), np.count_nonzero(parts, axis=1)
    whole, below, above = classes * information / parts.sum(axis=1)
    cost = math.log(len(counts) - 1) + math.log(3 ** int(classes[0]) - 2) - whole + below + above
    return bool(information[0] - information[1] - information[2] > max(cost, 1e-9))
