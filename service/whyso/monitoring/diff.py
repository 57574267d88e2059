"""What would change if one model took another's place."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from whyso.errors import InvalidInput
from whyso.inference import Decisions
from whyso.models.base import Answers
from whyso.monitoring.drift import Drift
from whyso.schema import Column, Feature, Json
from whyso.store.repository.guard import breaks
from whyso.store.repository.stored_model import StoredModel


class Sample(NamedTuple):
    """A part of the data. The records that both models take have `names`, and each model's decisions.

    `column` returns all values of a feature, of refused records too; none if the data lacks it.
    """

    names: Sequence[str]
    decisions: Sequence[Decisions]
    column: Callable[[Feature], Column]
    refusals: Sequence[Json] = ()


class _Change(NamedTuple):
    """A number changes from None to `higher` or `lower`. Only trees and rule lists have deciders."""

    old: str | None
    new: str
    old_decider: str | None
    new_decider: str | None


class Diff:
    def __init__(self, old: StoredModel, new: StoredModel) -> None:
        if old.model.schema.target.numeric != new.model.schema.target.numeric:
            raise InvalidInput(f"Of {old.label} and {new.label}, one predicts a class and one a number.")
        self._old, self._new = old, new
        self._drifts = Drift(old.model.schema), Drift(new.model.schema)
        self._compared = 0
        self._changes = Counter[_Change]()
        self._examples: dict[_Change, Json] = {}
        self._refused: dict[tuple[str, str | None], Json] = {}

    def add(self, sample: Sample) -> None:
        if sample.names:
            old, new = sample.decisions
            self._count_changes(sample.names, old.answers, new.answers)
        for refusal in sample.refusals:
            key = refusal["model"], refusal["feature"]
            self._refused.setdefault(key, refusal | {"count": 0})["count"] += 1
        for drift in self._drifts:
            drift.add(sample.column)

    def _count_changes(self, names: Sequence[str], old: Answers, new: Answers) -> None:
        self._compared += len(names)
        old_deciders, new_deciders = old.deciders(), new.deciders()
        reasons = cache(lambda: (old.reasons(), new.reasons()))
        for row, (before, after) in enumerate(zip(old.labels(), new.labels(), strict=True)):
            if before == after:
                continue
            if not isinstance(after, str):
                before, after = None, "higher" if after > before else "lower"
            deciders = (ids[row] if ids else None for ids in (old_deciders, new_deciders))
            change = _Change(before, after, *deciders)
            self._changes[change] += 1
            if change not in self._examples:
                old_reason, new_reason = (own[row] for own in reasons())
                example = {"record": names[row], "old_reason": old_reason, "new_reason": new_reason}
                self._examples[change] = example

    def report(self) -> Json:
        moves = Counter[tuple[str | None, str]]()
        for change, count in self._changes.items():
            moves[change.old, change.new] += count
        return {
            "old": self._old.label,
            "new": self._new.label,
            "records": self._compared,
            "changed": self._changes.total(),
            "changes": [{"from": old, "to": new, "count": n} for (old, new), n in moves.most_common()],
            "groups": [self._group(change, count) for change, count in self._changes.most_common()],
            "refused": sorted(self._refused.values(), key=lambda refusal: -refusal["count"]),
            "breaks": [message for _, message in breaks(self._old.model, self._new.model)],
            "drift": self._drift(),
        }

    def _group(self, change: _Change, count: int) -> Json:
        return {
            "from": change.old,
            "to": change.new,
            "old_rule": change.old_decider,
            "new_rule": change.new_decider,
            "count": count,
            "example": self._examples[change],
        }

    def _drift(self) -> list[Json]:
        old, new = (drift.indexes() for drift in self._drifts)
        names = sorted(old | new, key=lambda name: -max(old.get(name, 0), new.get(name, 0)))
        return [{"feature": name, "old_psi": old.get(name), "new_psi": new.get(name)} for name in names]
