"""All the figures that `evaluate` gives of a model's scored rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import structs
from scipy.special import entr

from whyso.errors import InvalidInput, listed, shown
from whyso.evaluation.groups import Group, groups_of
from whyso.evaluation.intervals import Estimate, Interval, auc_interval, share_interval
from whyso.evaluation.ranking import Decile, Ranking
from whyso.evaluation.scored_rows import ScoredRows
from whyso.evaluation.scores import mean
from whyso.schema import Floats, Json, Target, Vocabulary
from whyso.store.card import Scores
from whyso.text import quoted

_WITH_INTERVALS = ("accuracy", "auc", "gini", "ks", "log_loss")


@dataclass(frozen=True)
class Outcome:
    """One of a policy's answers. `observed` is the positive class's share of its rows."""

    outcome: str
    rows: int
    share: float | None
    observed: float | None


class Focus(NamedTuple):
    """The positive class's place among the classes, and the adverse answer's among the answers."""

    positive: int | None
    adverse: int | None


def focus_on(
    rows: ScoredRows, target: Target, positive: str | None, adverse: str | None, notify: Callable[[str], None]
) -> Focus:
    """Finds the two by name, or else by the defaults. `target` is that of the model which gave the risks."""
    answer = place_of(adverse, rows.answers, "adverse answer")
    label = place_of(positive or target.positive, rows.classes, "positive class")
    if label is None and len(target.classes) != 2:
        label = answer if rows.answers_are_labels else None
    elif label is None:
        label, why = _default_positive(rows, target, answer)
        notify(f"The positive class is {quoted(rows.classes[label])}, {why}; --positive can name the other.")
    if answer is None and rows.answers_are_labels and label is not None and label < len(rows.answers):
        answer = label
    if answer is None and rows.groups and rows.classes:
        notify("Impact ratios need --adverse, to name the answer that they count.")
    return Focus(label, answer)


def place_of(name: str | None, among: Sequence[str], role: str) -> int | None:
    if name is None:
        return None
    if (place := Vocabulary(among).find_written(name)) is None:
        known = f"one of {listed(among)}" if among else "a class: the model predicts a number"
        raise InvalidInput(f"The {role} {shown(name)} is not {known}.")
    return place


def _default_positive(rows: ScoredRows, target: Target, adverse: int | None) -> tuple[int, str]:
    if target.positive_index is not None:
        return target.positive_index, "the rarer one in training"
    if adverse is not None and rows.answers_are_labels:
        return adverse, "the adverse answer"
    first, second = np.bincount(rows.truth, rows.weights, 2)[:2]
    if first == second:
        return 1, "the later one, since neither is the rarer"
    return int(second < first), "the rarer one in these rows"


@dataclass(frozen=True, eq=False)
class Validation:
    """A figure is None where it does not apply. Among many classes, the positive is set against the rest."""

    rows: ScoredRows
    focus: Focus

    @property
    def positive(self) -> str | None:
        return None if self.focus.positive is None else self.rows.classes[self.focus.positive]

    @property
    def adverse(self) -> str | None:
        return None if self.focus.adverse is None else self.rows.answers[self.focus.adverse]

    @cached_property
    def ranking(self) -> Ranking | None:
        return None if self.focus.positive is None else self.rows.ranking(self.focus.positive)

    @cached_property
    def class_shares(self) -> Floats:
        totals = np.bincount(self.rows.truth, self.rows.weights, len(self.rows.classes))
        return totals / float(totals.sum())

    @property
    def base_rate(self) -> float | None:
        return None if self.focus.positive is None else self.class_shares.item(self.focus.positive)

    @cached_property
    def scores(self) -> Scores:
        rows, ranking = self.rows, self.ranking
        if len(rows.classes) != 2 or not ranking or not ranking.has_both:
            return rows.scores()
        # One ranking is enough, and it is the truer: the other class's probabilities may round to 1.
        of_answers = replace(rows, probabilities=None).scores()
        return structs.replace(of_answers, auc=ranking.auc, log_loss=self._estimates["log_loss"].value)

    @cached_property
    def _estimates(self) -> dict[str, Estimate]:
        return self.rows.estimates(self.ranking)

    @cached_property
    def figures(self) -> dict[str, float]:
        """Those that apply, by name."""
        scores, ranking = self.scores, self.ranking
        figures = {"auc": scores.auc}
        if ranking and ranking.has_both:
            figures["gini"], figures["ks"] = 2 * ranking.auc - 1, ranking.ks
            figures["average_precision"] = ranking.average_precision()
        figures |= {"log_loss": scores.log_loss, "brier": self._brier()}
        figures |= {
            key: getattr(scores, key) for key in ("accuracy", "balanced_accuracy", "rmse", "mae", "r2")
        }
        return {name: value for name, value in figures.items() if value is not None}

    def _brier(self) -> float | None:
        """The positive class's squared error, or without one the sum of all classes'."""
        rows = self.rows
        if rows.probabilities is None:
            return None
        if self.ranking:
            return mean((self.ranking.risks - self.ranking.positive) ** 2, rows.weights)
        of_truth = rows.probabilities[np.arange(len(rows)), rows.truth]
        return mean((rows.probabilities**2).sum(axis=1) - 2 * of_truth + 1, rows.weights)

    @cached_property
    def constant(self) -> dict[str, float]:
        """The figures of the best answer that ignores the record."""
        rows = self.rows
        if not rows.classes:
            spread = mean((rows.truth - mean(rows.truth, rows.weights)) ** 2, rows.weights) ** 0.5
            return {"rmse": spread, "r2": 0.0}
        shares, rate = self.class_shares, self.base_rate
        return {
            "auc": 0.5,
            "gini": 0.0,
            "ks": 0.0,
            "average_precision": rate or 0.0,
            "log_loss": float(entr(shares).sum()),
            "brier": float(1 - shares @ shares) if rate is None else rate * (1 - rate),
            "accuracy": float(shares.max()),
            "balanced_accuracy": 1 / int(np.count_nonzero(shares)),
        }

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        rows, ranking = self.rows, self.ranking
        estimates = self._estimates if len(rows) > 1 else {}
        intervals = {name: estimate.interval(least=0.0) for name, estimate in estimates.items()}
        if "accuracy" in self.figures:
            intervals["accuracy"] = share_interval(rows.truth == rows.predictions, rows.weights)
        if "auc" in estimates:
            counts = np.bincount(rows.truth)
            intervals["auc"] = auc_interval(estimates["auc"], int(counts[counts > 0].min()))
        if ranking and ranking.has_both:
            low, high = ranking.auc_interval()
            intervals["gini"], intervals["ks"] = (2 * low - 1, 2 * high - 1), ranking.ks_interval()
        return intervals

    @cached_property
    def deciles(self) -> list[Decile]:
        return self.ranking.deciles() if self.ranking else []

    @cached_property
    def groups(self) -> dict[str, list[Group]]:
        """By column."""
        return {own.column: groups_of(self.rows, own, *self.focus) for own in self.rows.groups}

    @cached_property
    def outcomes(self) -> list[Outcome]:
        rows, positive = self.rows, self.focus.positive
        if rows.answers_are_labels:
            return []
        given = {name: rows.predictions == place for place, name in enumerate(rows.answers)}
        return [
            Outcome(
                name,
                int(own.sum()),
                rows.share(own),
                None if positive is None else rows.share(rows.truth == positive, among=own),
            )
            for name, own in given.items()
        ]

    def as_json(self, training_rows: bool | None) -> Json:
        ranked = self.positive is not None
        extra = (
            ("gini", "ks", "brier", "average_precision") if ranked else ("brier",) * bool(self.rows.classes)
        )
        report = structs.asdict(self.scores) | {name: self.figures.get(name) for name in extra}
        bounded = (
            [name for name in _WITH_INTERVALS if name in report] if self.rows.classes else ["rmse", "mae"]
        )
        report["intervals"] = {name: self.intervals.get(name) for name in bounded}
        if ranked:
            report |= {"positive": self.positive, "base_rate": self.base_rate, "deciles": self.deciles}
        if self.outcomes:
            report["outcomes"] = self.outcomes
        report |= {
            "adverse": self.adverse,
            "groups": [own for column in self.groups.values() for own in column],
        }
        report["training_rows"] = training_rows
        plain: Json = msgspec.json.decode(msgspec.json.encode(report))
        return plain
