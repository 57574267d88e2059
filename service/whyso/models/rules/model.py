"""Rule lists: the first rule that holds decides, or all that hold vote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyso.models.audit import require, require_probabilities, require_within
from whyso.models.base import SMALL_BATCH, Answers, Model
from whyso.models.conditions import all_hold
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.schema import Batch, Floats, Ints, Json, Mask, Schema, plain_number, warning
from whyso.text import quoted, share_text

_PASSES_PER_CONDITION = 10


@dataclass(frozen=True, eq=False)
class RuleList(Model):
    """The last rule is the default: it has no conditions, and answers when no other rule holds."""

    schema: Schema
    rules: tuple[Rule, ...]
    voting: bool = False

    name = "rules"

    def __post_init__(self) -> None:
        require(self.schema.target.classes, "a rule list needs classes")
        require(self.rules and self.rules[-1].id == DEFAULT_ID, "the last rule is not the default")
        require(len({rule.id for rule in self.rules}) == len(self.rules), "two rules have the same id")
        for rule in self.rules:
            self._audit(rule)
        shares = np.array([(rule.coverage or 0, rule.accuracy or 0) for rule in self.rules])
        require_within("coverage and accuracy", shares, 0, 1)

    def _audit(self, rule: Rule) -> None:
        classes = len(self.schema.target.classes)
        require(bool(rule.conditions) == (rule.id != DEFAULT_ID), "only the default may lack conditions")
        require(0 <= rule.label < classes, "a rule's class is out of range")
        for condition in rule.conditions:
            condition.audit(self.schema)
        require(0 <= (rule.decided or 0) < 2**63, "a rule decided an impossible number of rows")
        require((rule.probabilities is not None) == self.has_probabilities, "some rules lack probabilities")
        if rule.probabilities is not None:
            require(len(rule.probabilities) == classes, "a rule needs one probability per class")
            require_probabilities("probabilities", np.array(rule.probabilities))
        require((rule.votes is not None) == self.voting, "rules have votes exactly when the list votes")
        if rule.votes is not None:
            require(len(rule.votes) == classes and any(rule.votes), "a rule needs votes, a number per class")
            require_within("votes", np.array(rule.votes), 0, 1e100)

    @cached_property
    def used(self) -> tuple[int, ...]:
        return tuple(sorted({condition.feature for rule in self.rules for condition in rule.conditions}))

    @property
    def size(self) -> int:
        return len(self.rules)

    @property
    def has_probabilities(self) -> bool:
        return self.rules[-1].probabilities is not None

    @property
    def summary(self) -> str:
        if self.risk_class is not None:
            positive = quoted(self.schema.target.classes[self.risk_class])
            return f"The first rule that holds decides. Its risk is the probability of {positive}."
        if not self.voting:
            return "The first rule that holds decides."
        shares = "Every rule that holds votes, and a class's share of the votes is its probability."
        return f"{shares} {self.schema.target.decision_rule}"

    @property
    def risk_class(self) -> int | None:
        """The class whose probability each rule shows, if it is not the rule's own."""
        return None if self.voting or not self.has_probabilities else self.schema.target.positive_index

    def probability_text(self, rule: Rule) -> str:
        """Empty where a rule's probabilities are not those of the records that it decides."""
        if self.voting or rule.probabilities is None:
            return ""
        if self.risk_class is None:
            return f"probability {share_text(rule.probabilities[rule.label])}"
        return f"risk {share_text(rule.probabilities[self.risk_class])}"

    @cached_property
    def reasons(self) -> list[str]:
        *texts, default = (rule.text(self.schema) for rule in self.rules)
        return [*texts, f"{DEFAULT_ID}: no rule holds, {default}"]

    @cached_property
    def votes(self) -> Floats:
        return np.array([rule.votes for rule in self.rules], dtype=np.float64)

    @cached_property
    def _outcomes(self) -> tuple[Ints, Floats | None, Mask]:
        labels = np.array([rule.label for rule in self.rules])
        if not self.has_probabilities:
            return labels, None, np.zeros(len(labels), dtype=bool)
        probabilities = np.array([rule.probabilities for rule in self.rules], dtype=np.float64)
        likeliest, tied = self.schema.target.choose(probabilities)
        return labels, probabilities, tied & (likeliest == labels)

    @cached_property
    def _condition_count(self) -> int:
        return sum(len(rule.conditions) for rule in self.rules)

    def work(self, batch: Batch) -> float:
        return len(batch) * self._condition_count * _PASSES_PER_CONDITION

    def evaluate(self, batch: Batch) -> Answers:
        if self.voting:
            return self._vote(batch)
        fired = self.first_holding(batch.rows)
        labels, probabilities, tied = self._outcomes
        decided = None if probabilities is None else probabilities[fired]
        return RuleAnswers(batch, labels[fired], decided, tied[fired], self, fired)

    def first_holding(self, rows: Floats) -> Ints:
        if len(rows) < SMALL_BATCH:
            return np.array([self._first_holding(values) for values in rows.tolist()], dtype=np.int64)
        fired = np.empty(len(rows), dtype=np.int64)
        for position in reversed(range(len(self.rules))):
            fired[all_hold(self.rules[position].conditions, rows)] = position
        return fired

    def _first_holding(self, values: list[float]) -> int:
        return next(position for position, rule in enumerate(self.rules) if rule.holds(values))

    def voters(self, rows: Floats) -> Mask:
        """Which rules vote on each row, as [row, rule]. The default votes only when no other does."""
        if len(rows) < SMALL_BATCH:
            holding = [[rule.holds(values) for rule in self.rules] for values in rows.tolist()]
            voters = np.array(holding, dtype=bool).reshape(len(rows), len(self.rules))
        else:
            voters = np.array([all_hold(rule.conditions, rows) for rule in self.rules]).T
        voters[:, -1] = ~voters[:, :-1].any(axis=1)
        return voters

    def _vote(self, batch: Batch) -> Answers:
        voters = self.voters(batch.rows)
        totals = voters @ self.votes
        shares = totals / totals.sum(axis=1, keepdims=True)
        labels, tied = self.schema.target.choose(shares)
        return VoteAnswers(batch, labels, shares if self.has_probabilities else None, tied, self, voters)

    def noting_unknown(self, reasons: list[str], rules: Sequence[int], batch: Batch) -> list[str]:
        """Where a row's rule says that a value is missing, and it only counts as such, its reason adds so."""
        for row in batch.warnings:
            nulls = (c.feature for c in self.rules[rules[row]].conditions if c.op == "is missing")
            for position in dict.fromkeys(own for own in nulls if batch.is_unseen(row, own)):
                name = quoted(self.schema.features[position].title)
                reasons[row] += f" ({name} has an unknown value, which counts as missing)"
        return reasons

    def null_warnings(self, batch: Batch, reach: Sequence[int] | Ints) -> Iterator[tuple[int, Json]]:
        for row, stopped in self.stopped_by_nulls(batch, reach):
            yield from ((row, blocked_warning(batch, row, *own)) for own in stopped.items())

    def stopped_by_nulls(
        self, batch: Batch, reach: Sequence[int] | Ints
    ) -> Iterator[tuple[int, dict[int, list[str]]]]:
        """By row and feature, the ids of those of the first `reach[row]` rules that a null alone stopped."""
        for row in dict.fromkeys(np.isnan(batch.rows).nonzero()[0].tolist()):
            values = batch.rows[row].tolist()
            stopped: dict[int, list[str]] = {}
            for rule in self.rules[: reach[row]]:
                for feature in dict.fromkeys(rule.blocking_nulls(values)):
                    stopped.setdefault(feature, []).append(rule.id)
            yield row, stopped


def blocked_warning(batch: Batch, row: int, feature: int, identifiers: list[str]) -> Json:
    null = batch.schema.features[feature]
    state = "has an unknown value" if batch.is_unseen(row, feature) else "is missing"
    message = f"{', '.join(identifiers)} might have fired, but {quoted(null.title)} {state}."
    return warning("rule_blocked_by_null", null.name, message)


@dataclass(eq=False)
class RuleAnswers(Answers):
    model: RuleList
    fired: Ints

    def reasons(self) -> list[str]:
        reasons = self.model.reasons
        fired = self.fired.tolist()
        return self.model.noting_unknown([reasons[position] for position in fired], fired, self.batch)

    def deciders(self) -> list[str]:
        rules = self.model.rules
        return [rules[position].id for position in self.fired.tolist()]

    def endpoints(self) -> Ints:
        return self.fired

    def explanation(self, row: int) -> Json:
        rule = self.model.rules[self.fired.item(row)]
        return {"kind": "rule", **rule.evidence(self.batch, row), **self.context(row)}

    def context(self, row: int) -> Json:
        """What an explanation has beside the rule's own evidence."""
        rules, fired, values = self.model.rules, self.fired.item(row), self.batch.rows[row].tolist()
        later = [rule.id for rule in rules[fired + 1 : -1] if rule.holds(values)]
        classes, shares = self.model.schema.target.classes, rules[fired].probabilities
        return {"probabilities": shares and dict(zip(classes, shares, strict=True)), "also_matched": later}

    def warnings(self) -> Iterator[tuple[int, Json]]:
        yield from super().warnings()
        yield from self.model.null_warnings(self.batch, self.fired)


@dataclass(eq=False)
class VoteAnswers(Answers):
    model: RuleList
    voters: Mask

    @cached_property
    def _strongest(self) -> list[int]:
        """For each row, the rule that gave the winning class most votes."""
        support = np.where(self.voters, self.model.votes.T[self.predictions], -1)
        strongest: list[int] = support.argmax(axis=1).tolist()
        return strongest

    def reasons(self) -> list[str]:
        reasons, counts = self.model.reasons, self.voters.sum(axis=1).tolist()
        texts = [
            reasons[rule]
            if count == 1
            else f"{count} rules vote, and {quoted(label)} wins; its strongest is {reasons[rule]}"
            for rule, count, label in zip(self._strongest, counts, self.labels(), strict=True)
        ]
        return self.model.noting_unknown(texts, self._strongest, self.batch)

    def deciders(self) -> list[str]:
        return [self.model.rules[position].id for position in self._strongest]

    def explanation(self, row: int) -> Json:
        classes = self.model.schema.target.classes
        rules = [
            self.model.rules[position].evidence(self.batch, row)
            | {"votes": dict(zip(classes, map(plain_number, self.model.votes[position]), strict=True))}
            for position in np.flatnonzero(self.voters[row]).tolist()
        ]
        return {"kind": "votes", "rules": rules}

    def warnings(self) -> Iterator[tuple[int, Json]]:
        yield from super().warnings()
        yield from self.model.null_warnings(self.batch, [self.model.size] * len(self.batch))
