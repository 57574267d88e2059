"""The inputs that a record carries, and the features that a model reads."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from whyso.errors import InvalidInput, shown
from whyso.schema.numbers import plain_number
from whyso.schema.target import Target
from whyso.schema.vocabulary import Vocabulary


@dataclass(frozen=True)
class Profile:
    """What training saw of a feature: a count per category, or per bin of numbers.

    Bin i holds the numbers in (edges[i - 1], edges[i]]; the outer bins are open-ended.
    """

    counts: tuple[int, ...]
    missing: int
    edges: tuple[float, ...] = ()
    low: float = 0.0
    median: float = 0.0
    high: float = 0.0
    decimals: int = 0

    def __post_init__(self) -> None:
        if not all(0 <= count < 2**63 for count in (*self.counts, self.missing)):
            raise InvalidInput("A histogram has an impossible count.")
        if not self.low <= self.median <= self.high or any(a >= b for a, b in pairwise(self.edges)):
            raise InvalidInput("A histogram's bounds are out of order.")
        if not 0 <= self.decimals <= 340:
            raise InvalidInput("A histogram has an impossible precision.")


@dataclass(frozen=True)
class Feature:
    """One column. Encoded, a number is itself, a category is its index in `values`, and unknown is NaN.

    An `open` feature takes any category, and encodes those not in `values` as `len(values)`.
    A `derived` feature is computed by the model; the others are its inputs, which records carry.
    """

    name: str
    kind: Literal["numeric", "nominal"]
    values: tuple[str, ...] = ()
    open: bool = False
    required: bool = False
    fixed: bool = False
    profile: Profile | None = None
    derived: bool = False

    def __post_init__(self) -> None:
        if len(set(self.values)) != len(self.values):
            raise InvalidInput(f"The feature {shown(self.name)} lists a category twice.")
        if self.numeric and (self.values or self.open):
            raise InvalidInput(f"The numeric feature {shown(self.name)} has categories.")
        if self.profile:
            bins = len(self.profile.edges) + 1 if self.numeric else len(self.values)
            if len(self.profile.counts) != bins:
                raise InvalidInput(f"The histogram of {shown(self.name)} has the wrong length.")

    @property
    def numeric(self) -> bool:
        return self.kind == "numeric"

    @property
    def code_count(self) -> int:
        return len(self.values) + self.open

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.values)

    def decode(self, encoded: float) -> str | int | float | None:
        if math.isnan(encoded):
            return None
        return plain_number(encoded) if self.numeric else self.values[int(encoded)]


@dataclass(frozen=True)
class Schema:
    """The features, the target, and the training table's other columns, which a record may carry along."""

    features: tuple[Feature, ...]
    target: Target
    other_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.positions) != len(self.features):
            raise InvalidInput("Two features have the same name.")
        if any(feature.required or not feature.derived for feature in self.features[len(self.inputs) :]):
            raise InvalidInput("Derived features must follow the inputs, and cannot be required.")

    @cached_property
    def inputs(self) -> tuple[Feature, ...]:
        """The features that a record carries. They come first, so their positions are the same."""
        return tuple(feature for feature in self.features if not feature.derived)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {feature.name: position for position, feature in enumerate(self.features)}

    @cached_property
    def known_columns(self) -> frozenset[str]:
        target = [] if self.target.name is None else [self.target.name]
        return frozenset([*(feature.name for feature in self.inputs), *self.other_columns, *target])
