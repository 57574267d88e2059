"""Finds the stored examples nearest to a block of queries.

One float32 matrix product estimates every distance. Whatever its rounding could have misplaced is then
measured again in float64, pair by pair, so that no answer depends on the estimate or on the other queries.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.models.base import MULTIPLY_ADD, PYTHON_STEP
from whyso.models.neighbors.distances import Metric, Points
from whyso.schema import Floats, Ints

# Distances within this share of each other are equal: 0.3 - 0.2 and 0.2 - 0.1 differ only by rounding.
TIE = 1e-9
# The entries of the largest array that one block needs.
BLOCK_CELLS = 2**20

_CACHED_CELLS = 2**15
_MAX_ONE_HOT_CODES = 128
_MAX_ONE_HOT_CELLS = 2**24
_FLOAT32_ERROR = 2.0**-24


class Candidates(NamedTuple):
    """For each query, a line of examples, nearest first. Short lines end in infinite distances."""

    examples: Ints
    squared: Floats


def candidates_of(queries: Ints, examples: Ints, squared: Floats, query_count: int) -> Candidates:
    """Lays out pairs, which come query by query."""
    lengths = np.bincount(queries, minlength=query_count)
    width = max(int(lengths.max()), 1)
    filled = np.arange(width) < lengths[:, np.newaxis]
    lines, distances = np.zeros(filled.shape, dtype=np.int64), np.full(filled.shape, np.inf)
    lines[filled], distances[filled] = examples, squared
    order = distances.argsort(axis=1, kind="stable")
    order += np.arange(0, filled.size, width)[:, np.newaxis]
    return Candidates(lines.take(order), distances.take(order))


def row_keys(table: Floats) -> NDArray[Any]:
    """One sortable value per row, equal where the rows are. NaN has many bit patterns, and zero has two."""
    plain = np.zeros((len(table), max(table.shape[1], 1)))
    plain[:, : table.shape[1]] = np.where(np.isnan(table), np.inf, table + 0.0)
    return plain.view(f"V{plain.itemsize * plain.shape[1]}")[:, 0]


class ExactSearch:
    """Finds only the examples that equal a query in every column."""

    def __init__(self, rows: Floats) -> None:
        keys = row_keys(rows)
        self._order = keys.argsort(kind="stable")
        self._keys = keys[self._order]
        max_matches = (self._keys.searchsorted(self._keys, side="right") - np.arange(len(keys))).max()
        self.cells_per_query: int = rows.shape[1] + int(max_matches)

    def work(self, rows: Floats, depth: int) -> float:
        return len(rows) * (3 * PYTHON_STEP + 7 * self.cells_per_query)

    def candidates(self, rows: Floats, depth: int) -> Candidates:
        keys = row_keys(rows)
        starts, stops = self._keys.searchsorted(keys), self._keys.searchsorted(keys, side="right")
        places = starts[:, np.newaxis] + np.arange(max((stops - starts).max(), 1))
        squared = np.where(places < stops[:, np.newaxis], 0.0, np.inf)
        return Candidates(self._order.take(places, mode="clip"), squared)


class NearestSearch:
    """An example's squared distance is multiplied by its penalty."""

    def __init__(self, metric: Metric, places: Points, penalties: Floats) -> None:
        self._metric = metric
        self._places = places
        self._penalties = penalties
        self._count = len(penalties)
        sizes = np.array(metric.table_sizes, dtype=np.int64)
        self._code_indexes = places.codes + np.cumsum(sizes) - sizes
        # Columns of few codes join the matrix product as one-hot axes, while memory allows.
        narrow = sizes <= _MAX_ONE_HOT_CODES
        narrow &= np.cumsum(narrow * sizes * (self._count + 2 * sizes)) <= _MAX_ONE_HOT_CELLS
        self._wide: list[int] = np.flatnonzero(~narrow).tolist()
        self._one_hot_indexes = np.flatnonzero(np.repeat(narrow, sizes))
        self._tables = {
            coded: metric.differences(coded, np.arange(sizes[coded])) ** 2
            for coded in np.flatnonzero(narrow).tolist()
        }
        self._center = np.median(places.coordinates[:: self._count // 256 + 1], axis=0)
        self._radius = float(np.abs(places.coordinates - self._center).max(initial=1.0))
        self._matrix = self._example_matrix(np.flatnonzero(narrow))
        # A float32 sum of n products errs by n roundings of its terms, which a few |query|² bound.
        self._error = 16 * (len(self._matrix) + len(self._wide) + 4) * _FLOAT32_ERROR
        self._largest_penalty = float(penalties.max())
        self.cells_per_query: int = self._count + int(sizes.sum()) + places.coordinates.shape[1]

    def work(self, rows: Floats, depth: int) -> float:
        """Some queries must be measured against nearly every example: those far
        outside the training range, and those with so many nulls that most examples may tie."""
        places = self._metric.places(rows)
        exhaustive = (np.abs(places.coordinates) > 100 * self._radius).any(axis=1)
        if self._metric.overlap:
            exhaustive |= 2 * np.isnan(rows).sum(axis=1) > rows.shape[1]
        # Products in float32 take a third of the work.
        estimate = self._count * (MULTIPLY_ADD / 3 * (len(self._matrix) + 15) + len(self._wide))
        lookups = sum(self._metric.table_cells(coded) for coded in self._wide)
        pairs = len(rows) * 2 * depth + int(exhaustive.sum()) * self._count
        return float(len(rows) * (3 * PYTHON_STEP + estimate + lookups) + pairs * (25 + rows.shape[1]))

    def _example_matrix(self, narrow: Ints) -> NDArray[np.float32]:
        """[axis, example], such that |q|² - 2 q·e + |e|² + the tables' entries is a single product."""
        points = (self._places.coordinates - self._center) / self._radius
        axes = points.shape[1] + 2
        matrix = np.zeros((axes + len(self._one_hot_indexes), self._count), dtype=np.float32)
        matrix[0], matrix[1], matrix[2:axes] = 1, np.einsum("ij,ij->i", points, points), -2 * points.T
        one_hot = self._one_hot_indexes.searchsorted(self._code_indexes[:, narrow])
        matrix[axes + one_hot.T, np.arange(self._count)] = 1
        matrix *= self._penalties.astype(np.float32)
        return matrix

    def candidates(self, rows: Floats, depth: int) -> Candidates:
        """At least the `depth` nearest examples, and all that tie with the last of them."""
        places = self._metric.places(rows)
        lookups = self._lookups(places.codes)
        queries, examples = np.divmod(self._plausible_pairs(places.coordinates, lookups, depth), self._count)
        squared = np.empty(len(queries))
        step = _CACHED_CELLS // (len(self._metric.term_columns) + 1) + 1
        for start in range(0, len(queries), step):
            part = slice(start, start + step)
            squared[part] = self._measure(places.coordinates, lookups, queries[part], examples[part])
        return candidates_of(queries, examples, squared, len(rows))

    def _lookups(self, codes: Ints) -> Floats:
        """Each query's squared difference from every code of every column, as [query, code]."""
        if not codes.shape[1]:
            return np.empty(codes.shape)
        tables, differences = self._tables, self._metric.differences
        parts = [
            tables[coded].take(column, axis=0) if coded in tables else differences(coded, column) ** 2
            for coded, column in enumerate(codes.T)
        ]
        return np.concatenate(parts, axis=1)

    def _plausible_pairs(self, coordinates: Floats, lookups: Floats, depth: int) -> Ints:
        """The flat positions, in [query, example], of the pairs that may be among the nearest."""
        estimates, lengths = self._estimates(coordinates, lookups)
        # Any `depth` examples bound the depth-th distance, and the best of each group give a tight bound.
        groups = 4 * max(depth, math.isqrt(self._count))
        best = estimates
        if self._count >= 2 * groups:
            whole = self._count // groups * groups
            best = estimates[:, :whole].reshape(len(estimates), -1, groups).min(axis=1)
        bounds = np.partition(best, depth - 1, axis=1)[:, depth - 1]
        bounds = bounds + self._error * (np.abs(bounds) + self._largest_penalty * lengths + 1e-25)
        return np.flatnonzero(estimates <= bounds[:, np.newaxis])

    def _estimates(self, coordinates: Floats, lookups: Floats) -> tuple[NDArray[Any], NDArray[Any]]:
        """Squared distances as [query, example], and the queries' squared lengths, both in radii."""
        queries = np.empty((len(coordinates), len(self._matrix)), dtype=np.float32)
        axes = coordinates.shape[1] + 2
        # Clipping averts overflow, and so far out the error bound admits every example anyway.
        points = np.maximum(np.minimum((coordinates - self._center) / self._radius, 1e12), -1e12)
        queries[:, 0], queries[:, 1], queries[:, 2:axes] = np.einsum("ij,ij->i", points, points), 1, points
        if self._tables:
            queries[:, axes:] = lookups.take(self._one_hot_indexes, axis=1) / self._radius**2
        estimates = queries @ self._matrix
        for coded in self._wide:
            differences = lookups.take(self._code_indexes[:, coded], axis=1)
            estimates += differences * (self._penalties / self._radius**2)
        return estimates, queries[:, 0]

    def _measure(self, coordinates: Floats, lookups: Floats, queries: Ints, examples: Ints) -> Floats:
        steps = self._places.coordinates.take(examples, axis=0)
        steps -= coordinates.take(queries, axis=0)
        squared: Floats = np.einsum("ij,ij->i", steps, steps)
        if lookups.size:
            indexes = self._code_indexes.take(examples, axis=0)
            indexes += queries[:, np.newaxis] * lookups.shape[1]
            squared += np.einsum("ij->i", lookups.take(indexes))
        return squared * self._penalties[examples]
