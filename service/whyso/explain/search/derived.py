"""Counterfactuals of a model with derived features: only inputs change, and each trial is derived anew."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from whyso.explain.search.base import Goal
from whyso.explain.search.costs import Changes, Domain, NumericDomain
from whyso.explain.search.exact import search_of
from whyso.explain.search.probing import Probe, Prober, changed_rows
from whyso.models.base import Answers, Model
from whyso.rulelang.axes import CategoricalAxis, NumericAxis
from whyso.schema import Batch, Feature, Floats, Mask, Profile
from whyso.schema.dates import DAY, EARLIEST, LATEST

_HOUR = 3600
# Without a training range, a number is tried at these multiples of itself, and a date so many days away.
_FACTORS = (0, 0.01, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 4, 10, 100)
_DAYS = (0, 1, 2, 3, 7, 30, 91, 182, 365, 1826, 7305)
_FROM_NOTHING = (0, *(10.0**power for power in range(7)))


def coupled_inputs(model: Model) -> set[int]:
    """The inputs whose change can move a derived feature that the model reads, or that the spec restricts."""
    features, coupled = model.schema.features, set[int]()
    for position, sources, _ in reversed(model.derivations):
        own = features[position]
        restricted = own.required or own.fixed or own.change or own.bounds_text
        if restricted or position in coupled or position in model.used:
            coupled.update(sources)
    return {position for position in coupled if not features[position].derived}


def cuts_of(model: Model) -> dict[int, list[float]]:
    """The numbers with which the model's own conditions compare each feature."""
    search = search_of(model)
    axes = search.space.axes.items() if search else ()
    return {position: axis.cuts for position, axis in axes if isinstance(axis, NumericAxis)}


class InputProber(Prober):
    """A date is searched as a number of whole days, or of hours if it has times."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._positions = sorted(coupled_inputs(model).union(set(model.used).intersection(model.used_inputs)))
        self._domain = lru_cache(maxsize=4 * len(self._positions))(self._new_domain)

    def search(
        self, values: Sequence[float], goal: Goal, fixed: Collection[int], known: Sequence[Changes] = ()
    ) -> Changes | None:
        features = self.model.schema.features
        units = [_unit(feature, value) for feature, value in zip(features, values, strict=True)]
        counted = [value / unit for value, unit in zip(values, units, strict=True)]
        domains = {
            at: self._domain(at, units[at], None if features[at].profile else counted[at])
            for at in self._positions
        }

        def encoded(changes: Changes) -> Changes:
            return {position: target * units[position] for position, target in changes.items()}

        def answer(trials: Sequence[Changes]) -> tuple[Answers, Mask]:
            return self.answer(values, list(map(encoded, trials)))

        best = Probe(self, domains, counted, goal, answer).best(fixed, known)
        return best and encoded(best)

    def answer(self, values: Sequence[float], trials: Sequence[Changes]) -> tuple[Answers, Mask]:
        model = self.model
        batch = model.derive(Batch(model.schema, changed_rows(values, trials)))
        allowed = np.ones(len(trials), dtype=bool)
        for position in model.encoder.computed:
            feature, column = model.schema.features[position], batch.rows[:, position]
            allowed &= may_become(feature, values[position], column, in_use=position in model.used)
            allowed &= ~(np.abs(column) > model.largest_number)
            batch.rows[~allowed, position] = values[position]  # A refused number could overflow.
        return model.evaluate(batch), allowed

    @cached_property
    def cuts(self) -> dict[int, list[float]]:
        return cuts_of(self.model)

    def _new_domain(self, position: int, unit: int, value: float | None) -> Domain:
        """The record's own `value` stands in for a training range."""
        feature, cuts = self.model.schema.features[position], self.cuts.get(position, [])
        if feature.categorical:
            return Domain(CategoricalAxis(feature))
        if profile := feature.profile:
            marks = [own / unit for own in (profile.low, *profile.edges, profile.high)]
            decimals = profile.decimals
        else:
            assert value is not None
            marks = _dates_around(value, unit) if feature.is_date else _numbers_around(value, cuts)
            decimals = 0 if feature.is_date else max(map(_decimals, [value, *cuts]))
        if feature.is_date:
            sentinels = tuple(date / unit for date in feature.sentinels.dates)
            feature = Feature(feature.name, "numeric", missing=sentinels, change=feature.change)
        marks.sort()
        span = Profile((0,), 0, (), marks[0], marks[len(marks) // 2], marks[-1], decimals)
        return NumericDomain(NumericAxis(replace(feature, profile=span), [*marks, *cuts]))


def _unit(feature: Feature, value: float) -> int:
    if not feature.is_date:
        return 1
    seen = (feature.profile.low, *feature.profile.edges) if feature.profile else (value,)
    return _HOUR if any(moment % DAY > 0 for moment in seen) else DAY


def _dates_around(value: float, unit: int) -> list[float]:
    start = 0.0 if math.isnan(value) else value
    dates = (start + sign * days * DAY / unit for days in _DAYS for sign in (-1, 1))
    return [date for date in dates if EARLIEST <= date * unit <= LATEST]


def _numbers_around(value: float, cuts: Sequence[float]) -> list[float]:
    near = [value * factor for factor in _FACTORS] if abs(value) > 0 else _FROM_NOTHING
    beyond = (cut + side * (abs(cut) or 1) for cut in cuts for side in (-1, 1))
    return list(filter(math.isfinite, [*near, *beyond]))


def _decimals(number: float) -> int:
    return len(np.format_float_positional(number).partition(".")[2])


def may_become(feature: Feature, value: float, targets: Floats, *, in_use: bool) -> Mask:
    """A derived feature keeps to its spec. One that the model reads stays known, in its training range."""
    low, high = feature.bounds
    if in_use and (profile := feature.profile):
        low, high = max(low, np.fmin(profile.low, value)), min(high, np.fmax(profile.high, value))
    allowed = (low <= targets) & (targets <= high)
    if feature.fixed or feature.change:
        allowed &= {"up": targets >= value, "down": targets <= value, None: targets == value}[feature.change]
    if math.isnan(value) or not (in_use or feature.required or feature.fixed or feature.change):
        allowed |= np.isnan(targets)
    return allowed
