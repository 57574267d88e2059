"""Reason codes of a tree or ordered rules: the features of a sufficient reason, by the risk that they add.

For a positive answer, that is the answer's own sufficient reason. Rules with one label can differ widely in
risk, so any other record that is riskier than average gets a sufficient reason for so high a risk.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from whyso.explain.reason_codes.background import Background
from whyso.explain.reason_codes.base import NO_FEATURE, Coder, ReasonCodes
from whyso.explain.search.base import STEPS
from whyso.explain.search.exact import search_of, usual_steps
from whyso.explain.sufficient_reasons import sufficient_reason, tests_made
from whyso.models.base import MAX_REASON_CODES, PYTHON_STEP, Answers
from whyso.models.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Condition, clauses, merged
from whyso.models.rules.model import RuleAnswers, RuleList
from whyso.models.tree.model import PathAnswers, Tree
from whyso.rulelang.axes import NumericAxis
from whyso.rulelang.regions import OutOfBudget
from whyso.schema import Batch, Feature, Floats, Target

_Model: TypeAlias = Tree | RuleList
# The text of each feature that has a code, the strongest first.
_Ranking: TypeAlias = dict[int, str]
_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")

# Each level of risk keeps a copy of the model. In a larger model, neighbouring leaves or rules share one.
_MAX_LEVELS = 32
_MAX_REMEMBERED = 4_096
_TOLERANCE = 1e-9


class ConditionCoder(Coder):
    def __init__(self, model: _Model) -> None:
        target, search = model.schema.target, search_of(model)
        assert search
        assert target.positive_index is not None
        self._positive, self._space, self._steps = target.positive_index, search.space, usual_steps(model)
        self._background = Background(search.space)
        risks = _own_risks(model, self._positive)
        risks = np.unique(risks[list(model.leaf_ids)] if isinstance(model, Tree) else risks)
        average = target.priors[self._positive] + 2 * _TOLERANCE
        above = risks[risks > average]
        levels = np.append(average, above[:: math.ceil(len(above) / _MAX_LEVELS) or 1]) - _TOLERANCE
        self._levels = levels[levels < 1]
        self._flaggers: dict[int, _Model] = {}
        self._reasons: dict[Hashable, tuple[Condition, ...]] = {}
        self._rankings: dict[tuple[Condition, ...], _Ranking] = {}

    def codes(self, answers: Answers) -> ReasonCodes:
        assert isinstance(answers, PathAnswers | RuleAnswers)
        model, batch = answers.tree if isinstance(answers, PathAnswers) else answers.model, answers.batch
        positive = answers.predictions == self._positive
        levels = self._levels.searchsorted(self._risks(answers), side="right") - 1
        adverse = np.flatnonzero(positive | (levels >= 0))
        firsts, groups = self._alike(batch.rows[adverse])
        rankings: list[_Ranking] = [
            self._ranking(model, batch.rows[row].tolist(), positive.item(row), levels.item(row))
            for row in adverse[firsts].tolist()
        ]
        features = np.full((len(rankings) + 1, MAX_REASON_CODES), NO_FEATURE)
        for own, ranking in zip(features, rankings, strict=False):
            own[: len(ranking)] = list(ranking)
        group_of = np.full(len(batch), len(rankings))
        group_of[adverse] = groups
        return ReasonCodes(batch, features[group_of], lambda row, position: rankings[group_of[row]][position])

    def work(self, batch: Batch, evaluation: float) -> float:
        return len(batch) * 3 * PYTHON_STEP * min(self._steps, STEPS)

    def _risks(self, answers: Answers) -> Floats:
        """For rules without data, the answer stands for the probability."""
        if answers.probabilities is None:
            return np.asarray(answers.predictions == self._positive, dtype=np.float64)
        return answers.probabilities[:, self._positive]

    def _alike(self, rows: Floats) -> tuple[Sequence[int], Sequence[int]]:
        """Groups rows that no condition tells apart. Returns a row of each group, and each row's group."""
        if len(rows) < 2:
            return [0] * len(rows), [0] * len(rows)
        cells = np.zeros((len(rows), len(self._space.axes) + 1))
        for place, (position, axis) in enumerate(self._space.axes.items()):
            own = rows[:, position]
            if isinstance(axis, NumericAxis):
                cells[:, place] = np.searchsorted(axis.cuts, own) + np.searchsorted(axis.cuts, own, "right")
            else:
                cells[:, place] = own
            cells[np.isnan(own), place] = -1
        _, firsts, groups = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        return firsts.tolist(), groups.ravel().tolist()

    def _ranking(self, model: _Model, values: list[float], positive: bool, level: int) -> _Ranking:
        reason = self._reason(model, values, self._positive, None) if positive else ()
        if not reason and level >= 0:
            flag = partial(_flagger, model, self._positive, self._levels.item(level))
            reason = self._reason(_remembered(self._flaggers, level, flag), values, 1, level)
        return _remembered(self._rankings, reason, partial(self._ranked, model, reason))

    def _reason(
        self, model: _Model, values: list[float], label: int, level: int | None
    ) -> tuple[Condition, ...]:
        tests = tuple(tests_made(model, values, label))

        def search() -> tuple[Condition, ...]:
            try:
                return tuple(sufficient_reason(model, values, label))
            except OutOfBudget:
                return merged(tests, model.schema)  # Sufficient, though not minimal.

        gaps = tuple(map(math.isnan, values)), tuple(map(math.isinf, values))
        return _remembered(self._reasons, (level, tests, gaps), search)

    def _ranked(self, model: _Model, reason: tuple[Condition, ...]) -> _Ranking:
        def risks(rows: Floats) -> Floats:
            """The made-up records have derived features of their own, so none is derived again."""
            return self._risks(model.evaluate(Batch(model.schema, rows)))

        added = self._background.risks_added(reason, risks)
        ranked = sorted(added, key=lambda position: (-added[position].mean, position))
        raising = [position for position in ranked if min(added[position]) >= 0]
        ranking = {}
        # Where the conditions raise the risk only together, the record still needs a reason.
        for position in raising[:MAX_REASON_CODES] or ranked[:1]:
            feature, own = model.schema.features[position], [c for c in reason if c.feature == position]
            words = feature.reason if raising and _fit_reason(own, feature) else None
            ranking[position] = words or " and ".join(clauses(own, model.schema))
        return ranking


def _own_risks(model: _Model, positive: int) -> Floats:
    """Of each node or rule."""
    if isinstance(model, Tree):
        return model.values[:, positive]
    risks = [r.probabilities[positive] if r.probabilities else r.label == positive for r in model.rules]
    return np.array(risks, dtype=np.float64)


def _flagger(model: _Model, positive: int, level: float) -> _Model:
    """The same conditions, in a model that answers class 1 wherever the risk reaches the level."""
    risks = _own_risks(model, positive)
    schema = replace(model.schema, target=Target(None, ("0", "1"), (0, 0), "1", level))
    if isinstance(model, Tree):
        return replace(model, schema=schema, values=np.column_stack([1 - risks, risks]))
    pairs = zip(model.rules, risks.tolist(), strict=True)
    return RuleList(
        schema, tuple(replace(r, label=int(risk >= level), probabilities=None) for r, risk in pairs)
    )


def _fit_reason(conditions: list[Condition], feature: Feature) -> bool:
    """A number's `reason` says that it is too low or too high, so it needs a bound on that side."""
    bounds = UPPER_BOUNDS if feature.monotone == "decreasing" else LOWER_BOUNDS
    return any(c.op in bounds if feature.numeric else c.op != "is not missing" for c in conditions)


def _remembered(memory: dict[_Key, _Value], key: _Key, compute: Callable[[], _Value]) -> _Value:
    if (value := memory.get(key)) is None:
        if len(memory) >= _MAX_REMEMBERED:
            memory.clear()
        memory[key] = value = compute()
    return value
