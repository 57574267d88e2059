"""How far apart two rows are: the sum, over their columns, of a squared difference."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whyso.schema import Floats, Ints


@dataclass(frozen=True, eq=False)
class NumberScaler:
    """Measures the numbers in `columns`, each in steps of its divisor.

    A null lies at its column's fill and, where the column has a gap, that far off to the side. So it is
    never the same as a known number there, and is the same as another null.
    """

    columns: Ints
    fills: Floats
    divisors: Floats
    gaps: Floats
    unit: bool

    @cached_property
    def _gapped(self) -> Ints:
        return np.flatnonzero(self.gaps)

    @cached_property
    def axis_columns(self) -> Ints:
        return np.concatenate([self.columns, self.columns[self._gapped]])

    def coordinates(self, rows: Floats) -> Floats:
        numbers = rows[:, self.columns]
        missing = np.isnan(numbers)
        np.copyto(numbers, self.fills, where=missing)
        numbers = _unit_length(numbers) if self.unit else (numbers - self.fills) / self.divisors
        if not len(self._gapped):
            return numbers
        return np.concatenate([numbers, (missing * self.gaps)[:, self._gapped]], axis=1)


def _unit_length(numbers: Floats) -> Floats:
    lengths = np.hypot.reduce(numbers, axis=1, keepdims=True, initial=0)
    # Rounded, so that a record and its multiples fall on exactly the same point.
    unit: Floats = np.round(numbers / np.where(lengths > 0, lengths, 1), 14)
    return unit


@dataclass(frozen=True, eq=False)
class Discretizer:
    """Assigns each category or bin of `columns` a code. A column's last code, `size - 1`, is for null.

    The first `len(edges)` columns are numbers, and a number's code is the count of edges below it.
    """

    columns: Ints
    sizes: Ints
    edges: Floats

    @cached_property
    def starts(self) -> Ints:
        """Where each column's codes begin, when those of all columns are concatenated."""
        return np.cumsum(self.sizes) - self.sizes

    def codes(self, rows: Floats) -> Ints:
        values = rows[:, self.columns]
        missing = np.isnan(values)
        if binned := len(self.edges):
            values[:, :binned] = (values[:, :binned] > self.edges.T[:, np.newaxis]).sum(axis=0)
        return np.where(missing, self.sizes - 1, values).astype(np.int64)


class Points(NamedTuple):
    """Rows as the metric sees them: points in space, and the codes whose differences come from a table."""

    coordinates: Floats
    codes: Ints

    def take(self, chosen: Ints) -> "Points":
        return Points(self.coordinates.take(chosen, axis=0), self.codes.take(chosen, axis=0))


class Metric:
    """Two codes differ by the summed differences of their class `shares`, or by 1 if there are no shares."""

    def __init__(self, scaler: NumberScaler, discretizer: Discretizer, shares: Floats) -> None:
        self.scaler = scaler
        self.discretizer = discretizer
        self._shares = shares
        self.overlap = not len(shares) and len(discretizer.columns) > 0
        # With two classes a code is a point on a line, which is much quicker to search than a table.
        on_a_line = len(shares) > 0 and shares.shape[1] == 2
        self._line = 2 * shares[:, 0] if on_a_line else None
        self.table_sizes: list[int] = [] if on_a_line else discretizer.sizes.tolist()
        # The column behind each coordinate, then behind each code.
        self.term_columns = np.concatenate([scaler.axis_columns, discretizer.columns])

    def places(self, rows: Floats) -> Points:
        coordinates = self.scaler.coordinates(rows)
        no_codes = np.empty((len(rows), 0), dtype=np.int64)
        codes = self.discretizer.codes(rows) if len(self.discretizer.columns) else no_codes
        if self._line is not None:
            on_the_line = self._line[codes + self.discretizer.starts]
            coordinates, codes = np.concatenate([coordinates, on_the_line], axis=1), no_codes
        return Points(np.ascontiguousarray(coordinates), np.ascontiguousarray(codes))

    def differences(self, coded: int, codes: Ints) -> Floats:
        """From each of `codes` to every code of the column at index `coded` in the discretizer."""
        start, size = self.discretizer.starts[coded], self.discretizer.sizes[coded]
        if self.overlap:
            return np.not_equal.outer(codes, np.arange(size)).astype(np.float64)
        differences = np.zeros((len(codes), size))
        for shares in self._shares[start : start + size].T:
            differences += np.abs(np.subtract.outer(shares[codes], shares))
        return differences

    def table_cells(self, coded: int) -> int:
        """The work of `differences` for one code."""
        return self.table_sizes[coded] * (1 if self.overlap else self._shares.shape[1])

    def terms(self, these: Points, those: Points) -> Floats:
        """The unsigned differences of paired rows, in the order of `term_columns`."""
        if self.table_sizes and not self.overlap:
            coded = np.zeros(these.codes.shape)
            mine, theirs = these.codes + self.discretizer.starts, those.codes + self.discretizer.starts
            for shares in self._shares.T:
                coded += np.abs(shares[mine] - shares[theirs])
        else:
            coded = (these.codes != those.codes).astype(np.float64)
        return np.concatenate([np.abs(these.coordinates - those.coordinates), coded], axis=1)
