"""Reason codes of a policy: the deciding rule's own, or those of the model that it names."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whyso.explain.reason_codes.base import Coder, Codes
from whyso.models.base import MAX_REASON_CODES, Answers
from whyso.models.policy.model import Policy, PolicyAnswers
from whyso.models.policy.rule import PolicyRule
from whyso.schema import Batch, Ints, Json, Schema


@dataclass(frozen=True)
class PolicyCodes(Codes):
    """`own` is by rule. `sources` has the model of each CODE FROM that fired, and `held` its codes."""

    fired: Ints
    own: list[Json | None]
    sources: dict[int, int]
    held: dict[int, Codes]

    def columns(self, padding: str | None) -> NDArray[np.object_]:
        columns = np.full((MAX_REASON_CODES, len(self.fired)), padding, dtype=object)
        columns[0] = np.array([code["code"] if code else padding for code in self.own], dtype=object)[
            self.fired
        ]
        for rule, place in self.sources.items():
            np.copyto(columns, self.held[place].columns(padding), where=self.fired == rule)
        return columns

    def of_row(self, row: int) -> list[Json]:
        if (rule := self.fired.item(row)) in self.sources:
            return self.held[self.sources[rule]].of_row(row)
        return [dict(code)] if (code := self.own[rule]) else []

    def __len__(self) -> int:
        return len(self.fired)


class PolicyCoder(Coder):
    """`held` has a coder for each model that a rule takes codes from, by its place in the policy."""

    def __init__(self, policy: Policy, held: dict[int, Coder]) -> None:
        self._own = [_own_code(rule, policy.schema) for rule in policy.rules]
        self._held = held
        self._sources = policy.code_sources

    def codes(self, answers: Answers) -> PolicyCodes:
        assert isinstance(answers, PolicyAnswers)
        fired = answers.plain.fired
        sources = {rule: self._sources[rule] for rule in self._sources.keys() & fired.tolist()}
        by_model = {place: self._held[place].codes(answers.held[place]) for place in set(sources.values())}
        return PolicyCodes(fired, self._own, sources, by_model)

    def work(self, batch: Batch, evaluation: float) -> float:
        return len(batch) + sum(coder.work(batch, evaluation) for coder in self._held.values())


def _own_code(rule: PolicyRule, schema: Schema) -> Json | None:
    """Its feature is the first that the rule tests."""
    if rule.code is None:
        return None
    feature = schema.features[rule.features[0]].name if rule.features else None
    text = rule.code_text or " and ".join(rule.clauses(schema)) or "No rule holds"
    return {"code": rule.code, "feature": feature, "text": text}
