"""The inputs that a record carries, and the features that a model reads."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, TypeAlias

from whyso.errors import InvalidInput, shown
from whyso.schema.dates import EARLIEST, LATEST, date_text
from whyso.schema.expressions import ExpressionError, Formula, columns_read, parse_expression
from whyso.schema.numbers import number_text, plain_number
from whyso.schema.sentinels import Sentinels
from whyso.schema.target import Target
from whyso.schema.types import NotGiven, Unseen, UnseenChoice
from whyso.schema.vocabulary import Vocabulary, composed
from whyso.text import quoted

Monotone: TypeAlias = Literal["increasing", "decreasing"]
FeatureKind: TypeAlias = Literal["numeric", "nominal", "date"]

MAX_DERIVED = 256
KIND_WORDS = {"numeric": "numbers", "nominal": "categories", "date": "dates"}


@dataclass(frozen=True)
class Profile:
    """What training saw of a feature: a count per category, or per bin of numbers.

    Bin i holds the numbers in (edges[i - 1], edges[i]]; the outer bins are open-ended. `baseline` is the
    feature's mean contribution to the positive class's log-odds, where reason codes are measured from it.
    """

    counts: tuple[int, ...]
    missing: int
    edges: tuple[float, ...] = ()
    low: float = 0.0
    median: float = 0.0
    high: float = 0.0
    decimals: int = 0
    baseline: float | None = None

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

    An `open` feature takes any category, and encodes those not in `values` as `len(values)`. A closed
    one encodes them as `OTHER`, or as NaN, if `unseen` lets them in.
    A date is its seconds since 1970, and only expressions read it.
    A `derived` feature is computed by the model, from its `expression` if it has one; the others are the
    model's inputs, which records carry.

    `unit` is what the training table wrote beside each number, in lower case, and other tables may too.

    The fields from `label` to `reason` come from the column spec, whose `change = "never"` is `fixed`.
    `missing` lists values that count as null. `monotone` is how the positive class's probability moves as the
    value rises. An `ignored` feature is there only for expressions to read.
    """

    name: str
    kind: FeatureKind
    values: tuple[str, ...] = ()
    open: bool = False
    required: bool = False
    fixed: bool = False
    profile: Profile | None = None
    derived: bool = False
    label: str | None = None
    missing: tuple[float | str, ...] = ()
    min: float | None = None
    max: float | None = None
    monotone: Monotone | None = None
    bins: tuple[float, ...] = ()
    change: Literal["up", "down"] | None = None
    code: str | None = None
    reason: str | None = None
    expression: str | None = None
    unit: str | None = None
    ignored: bool = False
    unseen: UnseenChoice | None = None

    def __post_init__(self) -> None:
        if len(set(self.values)) != len(self.values):
            raise InvalidInput(f"The feature {shown(self.name)} lists a category twice.")
        if not self.categorical and (self.values or self.open):
            raise InvalidInput(f"The {self.kind} feature {shown(self.name)} has categories.")
        if self.expression is not None and not (self.derived and self.numeric):
            raise InvalidInput(f"The feature {shown(self.name)} has an expression, but is no derived number.")
        if self.profile:
            bins = len(self.values) if self.categorical else len(self.profile.edges) + 1
            if len(self.profile.counts) != bins:
                raise InvalidInput(f"The histogram of {shown(self.name)} has the wrong length.")
        problems = {"numeric": self._number_problem, "nominal": self._category_problem}
        if problem := self._value_problem() or problems.get(self.kind, self._date_problem)():
            raise InvalidInput(f"The column {shown(self.name)} {problem}.")

    def _value_problem(self) -> str | None:
        for key, text in ("label", self.label), ("code", self.code), ("reason", self.reason):
            if text is not None and (not text.strip() or text.splitlines() != [text]):
                return f"needs one line of text as its {key}, not {shown(text)}"
        numbers = (self.min, self.max, *self.bins, *self.missing)
        if not all(math.isfinite(number) for number in numbers if isinstance(number, float)):
            return "needs finite numbers in min, max, bins and missing"
        if self.unseen and not self.categorical:
            return f"holds {KIND_WORDS[self.kind]}, and unseen is only for categories"
        if self.derived and self.missing:
            return "is derived, so it has no sentinels; give missing to the columns that it reads"
        return None

    def _category_problem(self) -> str | None:
        for key in "min", "max", "monotone", "bins", "change":
            if getattr(self, key) not in (None, ()):
                setting = f'change = "{self.change}"' if key == "change" else key
                return f"holds categories, and {setting} is only for numbers"
        if self.missing and (both := [value for value in self.values if value in self.sentinels]):
            return f"has {shown(both[0])} both as a category and as missing"
        return None

    def _date_problem(self) -> str | None:
        for key in "min", "max", "monotone", "bins", "code", "reason":
            if getattr(self, key) not in (None, ()):
                return f"holds dates, which take no {key}; give it to a feature derived from them"
        if self.profile and not EARLIEST <= self.profile.low <= self.profile.high <= LATEST:
            return "has a histogram of impossible dates"
        return None

    def _number_problem(self) -> str | None:
        low, high = self.bounds
        if low > high:
            return f"has min {number_text(low)} above max {number_text(high)}"
        if any(a >= b for a, b in pairwise(self.bins)):
            return "needs its bins in rising order, each cut once"
        if outside := [cut for cut in self.bins if not low <= cut <= high]:
            return f"has the cut {number_text(outside[0])} in bins, but takes numbers {self.bounds_text}"
        if (self.code or self.reason) and not self.monotone:
            key = "code" if self.code else "reason"
            return f"is a number, so its {key} needs monotone: else the words could be false of a record"
        return None

    @property
    def title(self) -> str:
        """What people read. Records and evidence use `name`."""
        return self.label or self.name

    @property
    def reason_code(self) -> str:
        return self.code or self.name

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf if self.min is None else self.min, math.inf if self.max is None else self.max

    @property
    def bounds_text(self) -> str:
        """Such as "from 0 to 100"; empty without bounds."""
        if self.min is None:
            return "" if self.max is None else f"up to {number_text(self.max)}"
        return f"from {number_text(self.min)} " + (
            "up" if self.max is None else f"to {number_text(self.max)}"
        )

    @property
    def range_text(self) -> str:
        """The numbers or dates that training saw; empty if it saw none."""
        text = date_text if self.is_date else number_text
        return f"{text(self.profile.low)} to {text(self.profile.high)}" if self.profile else ""

    @property
    def missing_text(self) -> str:
        return ", ".join(quoted(own) if isinstance(own, str) else number_text(own) for own in self.missing)

    @cached_property
    def sentinels(self) -> Sentinels:
        return Sentinels(self.missing)

    @property
    def numeric(self) -> bool:
        return self.kind == "numeric"

    @property
    def categorical(self) -> bool:
        return self.kind == "nominal"

    @property
    def is_date(self) -> bool:
        return self.kind == "date"

    @property
    def takes_unseen(self) -> bool:
        """Whether a caller who gives no `unseen` may send any category."""
        return self.open or self.unseen == "other" or (self.unseen == "missing" and not self.required)

    def on_unseen(self, asked: Unseen) -> UnseenChoice:
        """The caller's choice, or else the stored one, or else the route's default."""
        return (self.unseen or asked.value) if isinstance(asked, NotGiven) else asked

    @property
    def learnable(self) -> bool:
        return not (self.ignored or self.is_date)

    @property
    def code_count(self) -> int:
        return len(self.values) + self.open

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.values)

    def decode(self, encoded: float) -> str | int | float | None:
        if math.isnan(encoded):
            return None
        if self.numeric:
            return plain_number(encoded)
        return date_text(encoded) if self.is_date else self.values[int(encoded)]


@dataclass(frozen=True)
class Schema:
    """The features, the target, and the training table's other columns, which a record may carry along."""

    features: tuple[Feature, ...]
    target: Target
    other_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.positions) != len(self.features):
            raise InvalidInput("Two features have the same name.")
        if len(titles := Counter(feature.title for feature in self.features)) != len(self.features):
            twice = shown(titles.most_common(1)[0][0])
            raise InvalidInput(f"Two columns would both be shown as {twice}; give one another label.")
        derived = self.features[len(self.inputs) :]
        if any(not feature.derived or (feature.required and not feature.expression) for feature in derived):
            raise InvalidInput(
                "Derived features must follow the inputs, and need an expression to be required."
            )
        if len(derived) > MAX_DERIVED:
            raise InvalidInput(f"A model has at most {MAX_DERIVED} derived features.")
        for feature in self.features:
            if feature.monotone or feature.code:
                self._check_positive(feature, "monotone" if feature.monotone else "a code")
        self.formulas  # noqa: B018 - refuses an expression that cannot be computed

    def _check_positive(self, feature: Feature, setting: str) -> None:
        subject, classes = f"The column {shown(feature.name)} has {setting}", self.target.classes
        if not classes or (feature.monotone and len(classes) != 2):
            has = "is a number" if self.target.numeric else f"has {len(classes)}"
            raise InvalidInput(f"{subject}, which needs two classes, and the target {has}.")
        if self.target.positive is None:
            raise InvalidInput(
                f"{subject}, which refers to the positive class; {self.target.ask_for_positive}."
            )

    @cached_property
    def formulas(self) -> dict[int, Formula]:
        """By position, for each feature that has an expression."""
        return {
            position: self._formula(position, feature.expression)
            for position, feature in enumerate(self.features)
            if feature.expression is not None
        }

    def _formula(self, position: int, text: str) -> Formula:
        subject = f"The derived feature {shown(self.features[position].name)}"
        try:
            expression = parse_expression(text)
        except ExpressionError as error:
            raise InvalidInput(f"{subject} has a faulty expression. {error}") from None
        for name, kind in columns_read(expression).items():
            if self.positions.get(name, position) >= position:
                raise InvalidInput(f"{subject} reads {shown(name)}, which is no column before it.")
            if (actual := self.features[self.positions[name]].kind) != kind:
                holds = f"{shown(name)} holds {KIND_WORDS[actual]}"
                raise InvalidInput(f"{subject} needs {KIND_WORDS[kind]}, but {holds}.")
        return Formula(expression, self.positions)

    def sources_of(self, positions: Iterable[int]) -> set[int]:
        """All the features from which expressions compute these, at any remove."""
        wanted, sources = set(positions), set[int]()
        for position, formula in reversed(self.formulas.items()):
            if position in wanted or position in sources:
                sources.update(formula.sources)
        return sources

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

    def own_name(self, name: str) -> str:
        """The model's spelling of a column's name, whatever its outer spaces and its encoding of accents."""
        if name in self.known_columns or not isinstance(name, str):
            return name
        return self._by_composed_name.get(composed(name).strip(), name)

    @cached_property
    def _by_composed_name(self) -> dict[str, str]:
        return {composed(name): name for name in sorted(self.known_columns)}
