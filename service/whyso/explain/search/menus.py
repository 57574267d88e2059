"""The changes worth making to one feature, in order: each gains more than the last, and is no nearer."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from whyso.explain.search.costs import NumericDomain
from whyso.schema.examples import typical_number

# Finer steps would be lost in the rounding of a sum.
_DIGITS_OF_RANGE, _DIGITS_OF_VALUE = 9, 14


class Option(NamedTuple):
    distance: float
    value: float
    gain: float


class Menu(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, place: int) -> Option:
        """`place` is never negative."""

    @abstractmethod
    def price(self, first: int, last: int) -> float:
        """The least distance per unit of gain, in going on from the first option to any up to the last."""

    def first_gaining(self, gain: float, first: int, last: int) -> int:
        """The first of these options that gains so much, or else the last."""
        return bisect_left(self, gain, first, last, key=lambda option: option.gain)


class Shortlist(Menu):
    def __init__(self, options: Iterable[Option]) -> None:
        self._options: list[Option] = []
        for option in sorted(options, key=lambda option: (option.distance, option.gain)):
            if not self._options or option.gain > self._options[-1].gain:
                self._options.append(option)

    def __len__(self) -> int:
        return len(self._options)

    def __getitem__(self, place: int) -> Option:
        return self._options[place]

    def price(self, first: int, last: int) -> float:
        start, *later = self._options[first : last + 1]
        return min(((own.distance - start.distance) / (own.gain - start.gain) for own in later), default=0)


class Ramp(Menu):
    """Every number at the column's precision, from a value to the end of the training range that gains.

    A null is filled from the median on. The options are too many to list, so each is computed on demand.
    """

    def __init__(
        self, domain: NumericDomain, value: float, center: float, slope: float, at_center: float
    ) -> None:
        """`slope` is the gain per unit, and `at_center` the gain of going to the centre."""
        self._domain, self._value = domain, value
        self._center, self._slope, self._at_center = center, slope, at_center
        feature = domain.axis.feature
        assert feature.profile
        low, high = max(feature.profile.low, feature.bounds[0]), min(feature.profile.high, feature.bounds[1])
        self._decimals = _decimals(low, high, feature.profile.decimals)
        # Numbers are counted in steps of the last decimal, and in the direction that gains.
        self._sign = -1 if slope < 0 else 1
        near, far = sorted([self._steps(low), self._steps(high)])
        if math.isnan(value):
            beyond = min(math.ceil(self._steps(typical_number(feature))), math.floor(far))
        else:
            beyond = math.floor(self._steps(value)) + 1
        self._first, last = max(math.ceil(near), beyond), math.floor(far)
        sentinels = map(self._steps, feature.sentinels.numbers)
        self._holes = sorted(
            int(own) for own in sentinels if own.denominator == 1 and self._first <= own <= last
        )
        count = last + 1 - self._first - len(self._holes) if low <= high else 0
        self._count = max(count if slope else min(count, 1), 0)

    def _steps(self, number: float) -> Fraction:
        return self._sign * Fraction(repr(number)) * Fraction(10) ** self._decimals

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: int) -> Option:
        steps = self._first + place
        for hole in self._holes:
            steps += hole <= steps
        target = float(f"{self._sign * steps}e{-self._decimals}")
        gain = self._at_center + self._slope * (target - self._center)
        return Option(self._domain.distance(self._value, target), target, gain)

    def price(self, first: int, last: int) -> float:
        start, end = self[first], self[last]
        return (end.distance - start.distance) / (end.gain - start.gain) if end.gain > start.gain else 0


def _decimals(low: float, high: float, wanted: int) -> int:
    limits = (_DIGITS_OF_RANGE, high - low), (_DIGITS_OF_VALUE, max(abs(low), abs(high)))
    return min(
        [wanted, *(digits - math.floor(math.log10(size)) for digits, size in limits if 0 < size < math.inf)]
    )
