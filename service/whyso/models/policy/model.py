"""Policies: ordered rules that may also read models' answers, compare columns and give reason codes."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from whyso.models.audit import require, require_within
from whyso.models.base import Answers, Derivation, Model
from whyso.models.conditions import Condition
from whyso.models.policy.held import Feed, HeldModel, PolicyEncoder, Reading
from whyso.models.policy.rule import Comparison, PolicyRule
from whyso.models.rules.model import RuleAnswers, RuleList, blocked_warning
from whyso.schema import Batch, Feature, Floats, Json, Schema, Target
from whyso.text import quoted

# Counting the models that held policies hold in turn.
MAX_MODELS = 32
MAX_NESTING = 4
_MAX_TABLE_BYTES = 2**29
_WORK_PER_COMPARISON = 50


@dataclass(slots=True)
class PolicyBatch(Batch):
    """With each held model's answers, from which its readings were taken."""

    held: list[Answers] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Policy(Model):
    """Its classes are its outcomes. `data_labels` are the true labels of the table that measured it."""

    schema: Schema
    rules: tuple[PolicyRule, ...]
    models: tuple[HeldModel, ...] = ()
    readings: tuple[Reading, ...] = ()
    data_labels: Target | None = None

    name = "policy"
    reads_dates = True

    def __post_init__(self) -> None:
        require(self.nesting <= MAX_NESTING, f"policies nest more than {MAX_NESTING} deep")
        require(self.model_count <= MAX_MODELS, f"it holds more than {MAX_MODELS} models")
        require(self.table_bytes <= _MAX_TABLE_BYTES, "its ensembles together need too much memory")
        features = self.schema.features
        unwritten = [place for place, own in enumerate(features) if own.derived and own.expression is None]
        require([own.feature for own in self.readings] == unwritten, "it cannot compute its derived features")
        require({own.model for own in self.readings} == set(range(len(self.models))), "a model is not read")
        require(not any(feature.code for feature in features), "a policy's codes belong to its rules")
        for reading in self.readings:
            require(features[reading.feature].numeric, "a model's answer is not a number")
            require(can_read(self.models[reading.model].model, reading.label), "a model lacks what is read")
        for rule in self.rules:
            self._audit(rule)
        self.rule_list, self.feeds  # noqa: B018 - they audit themselves

    def _audit(self, rule: PolicyRule) -> None:
        for test in rule.conditions + rule.comparisons:
            test.audit(self.schema)
        texts = [text for text in (rule.code, rule.code_text) if text is not None]
        require(all(map(is_one_line, texts)), "a code or its text is not one line")
        require(rule.code or not texts, "a rule has a text without a code")
        if rule.code_from is not None:
            require(not rule.code and rule.code_from in self.reading_at, "a rule's code comes from no model")
            require(self.source_of(rule.code_from).model.has_reason_codes, "a model gives no reason codes")
        counts, labels = rule.label_counts or (), self.data_labels.classes if self.data_labels else ()
        require(len(counts) == len(labels), "a rule needs one count per label")
        require_within("label_counts", np.array(counts), 0, 1e100)

    @cached_property
    def _policies(self) -> list["Policy"]:
        return [held.model for held in self.models if isinstance(held.model, Policy)]

    @property
    def nesting(self) -> int:
        return 1 + max((policy.nesting for policy in self._policies), default=0)

    @property
    def model_count(self) -> int:
        return len(self.models) + sum(policy.model_count for policy in self._policies)

    @cached_property
    def reading_at(self) -> dict[int, Reading]:
        return {reading.feature: reading for reading in self.readings}

    def source_of(self, feature: int) -> HeldModel:
        """The model whose answer a feature holds."""
        return self.models[self.reading_at[feature].model]

    def definition(self, feature: int) -> str:
        """Of a derived feature, as its LET has it."""
        if feature not in self.reading_at:
            return self.schema.features[feature].expression or ""
        held, label = self.source_of(feature), self.reading_at[feature].label
        if label is None:
            return f"score({held.label})"
        return f"probability({held.label}, {quoted(held.model.schema.target.classes[label])})"

    @cached_property
    def true_labels(self) -> Target | None:
        """What its outcomes are judged against: its data's labels, or else those of its first model."""
        if self.data_labels or not self.models:
            return self.data_labels
        target, read = self.models[0].model.schema.target, self.readings[0].label
        positive = read if target.positive_index is None else target.positive_index
        return replace(
            target, positive=None if positive is None else target.classes[positive], threshold=None
        )

    @property
    def outcome_counts(self) -> Floats:
        """For a policy with `data_labels`: the weight of its data as [outcome, true label]."""
        counts = np.zeros((len(self.schema.target.classes), len(self.rules[0].label_counts or ())))
        np.add.at(
            counts, [rule.label for rule in self.rules], [rule.label_counts or () for rule in self.rules]
        )
        return counts

    @cached_property
    def code_sources(self) -> dict[int, int]:
        """For each rule with CODE FROM, the model, both by their places."""
        sources = enumerate(rule.code_from for rule in self.rules)
        return {place: self.reading_at[source].model for place, source in sources if source is not None}

    @cached_property
    def encoder(self) -> PolicyEncoder:
        return PolicyEncoder(self.schema, self.used_inputs, self.largest_number, self.feeds)

    @cached_property
    def feeds(self) -> list[Feed]:
        return [Feed(self.schema, held.model) for held in self.models]

    @cached_property
    def comparisons(self) -> dict[int, Comparison]:
        """By the position that each has in `rule_list`."""
        distinct = dict.fromkeys(own for rule in self.rules for own in rule.comparisons)
        return dict(enumerate(distinct, start=len(self.schema.features)))

    @cached_property
    def partners(self) -> dict[int, list[int]]:
        """For each feature, those with which it is compared."""
        partners: dict[int, list[int]] = {}
        for own in self.comparisons.values():
            partners.setdefault(own.feature, []).append(own.other)
            partners.setdefault(own.other, []).append(own.feature)
        return partners

    @cached_property
    def rule_list(self) -> RuleList:
        """The same rules as a plain list, in which each comparison's sign is one more feature."""
        features = list(self.schema.features)
        for reading in self.readings:
            if reading.label is not None:
                features[reading.feature] = replace(features[reading.feature], min=0.0, max=1.0)
        features += [Feature(f"\0{position}", "numeric", derived=True) for position in self.comparisons]
        signs = {own: Condition(position, own.op, (0,)) for position, own in self.comparisons.items()}
        rules = (
            replace(rule, conditions=(*rule.conditions, *map(signs.__getitem__, rule.comparisons)))
            for rule in self.rules
        )
        return RuleList(replace(self.schema, features=tuple(features)), tuple(rules))

    @cached_property
    def used(self) -> tuple[int, ...]:
        return tuple(sorted({position for rule in self.rules for position in rule.features}))

    @property
    def size(self) -> int:
        return len(self.rules)

    @cached_property
    def largest_number(self) -> float:  # type: ignore[override]
        return min((held.model.largest_number for held in self.models), default=sys.float_info.max)

    @cached_property
    def has_reason_codes(self) -> bool:
        return any(rule.code or rule.code_from is not None for rule in self.rules)

    @cached_property
    def reasons(self) -> list[str]:
        *texts, default = (rule.text(self.schema) for rule in self.rules)
        return [*texts, f"{self.rules[-1].id}: no rule holds, {default}"]

    @cached_property
    def derivations(self) -> tuple[Derivation, ...]:
        read = (
            Derivation(own.feature, self.feeds[own.model].sources, partial(_read, own))
            for own in self.readings
        )
        return tuple(sorted([*super().derivations, *read], key=lambda derivation: derivation.feature))

    def derive(self, inputs: Batch) -> PolicyBatch:
        held = [feed.answers(inputs) for feed in self.feeds]
        batch = PolicyBatch(
            inputs.schema, inputs.rows.copy(order="F"), inputs.warnings, inputs.unlisted, held
        )
        for derivation in self.derivations:
            batch.rows[:, derivation.feature] = derivation.compute(batch)
        return batch

    def derived_evidence(self, answers: Answers, row: int) -> list[Json]:
        """A model's whole `result` is added where results are made."""
        evidence = super().derived_evidence(answers, row)
        for position in self.reading_at:
            held = self.source_of(position)
            origin = {"model": held.name, "version": held.version, "sha256": held.sha256}
            evidence[position - len(self.schema.inputs)] |= {
                "expression": self.definition(position),
                **origin,
            }
        return evidence

    def work(self, batch: Batch) -> float:
        own = self.rule_list.work(batch) + len(batch) * len(self.comparisons) * _WORK_PER_COMPARISON
        return own + sum([feed.work(batch) for feed in self.feeds])

    def bare_work(self, batch: Batch) -> float:
        return self.work(batch) - sum(feed.reasons_work(batch) for feed in self.feeds)

    @property
    def table_bytes(self) -> int:
        return sum(held.model.table_bytes for held in self.models)

    def _with_signs(self, batch: Batch) -> Floats:
        """The rows as the `rule_list` reads them."""
        comparisons = self.comparisons.values()
        if len(batch) == 1:  # The commonest request is spared the fixed cost of NumPy calls.
            return np.array([[*batch.rows[0].tolist(), *[own.sign(batch, 0) for own in comparisons]]])
        return np.vstack([batch.rows.T, *(own.signs(batch) for own in comparisons)]).T

    def evaluate(self, batch: Batch) -> "PolicyAnswers":
        assert isinstance(batch, PolicyBatch)
        rows = self._with_signs(batch) if self.comparisons else batch.rows
        plain = self.rule_list.evaluate(Batch(self.rule_list.schema, rows))
        assert isinstance(plain, RuleAnswers)
        return PolicyAnswers(
            batch, plain.predictions, plain.probabilities, plain.tied, self, batch.held, plain
        )


def can_read(model: Model, label: int | None) -> bool:
    """Whether a model gives the probability of this class, or for None a score."""
    if label is None:
        return model.has_score
    rules = model.rule_list if isinstance(model, Policy) else model
    measured = not isinstance(rules, RuleList) or rules.has_probabilities
    return measured and 0 <= label < len(model.schema.target.classes)


def label_rates(counts: Sequence[float], labels: Target) -> Json | None:
    total = sum(counts)
    return {label: own / total for label, own in zip(labels.classes, counts, strict=True)} if total else None


def is_one_line(text: str) -> bool:
    return bool(text.strip()) and text.splitlines() == [text]


def _read(reading: Reading, batch: Batch) -> Floats:
    assert isinstance(batch, PolicyBatch)
    return reading.values(batch.held[reading.model])


@dataclass(eq=False)
class PolicyAnswers(Answers):
    """`held` has each model's answers, and `plain` those of the policy's `rule_list`."""

    model: Policy
    held: list[Answers]
    plain: RuleAnswers

    def reasons(self) -> list[str]:
        reasons, fired = self.model.reasons, self.plain.fired.tolist()
        return self.plain.model.noting_unknown([reasons[position] for position in fired], fired, self.batch)

    def deciders(self) -> list[str]:
        return self.plain.deciders()

    def label_probabilities(self) -> Floats | None:
        """Of each of the policy's `true_labels`, from the first model that has those classes."""
        labels = self.model.true_labels
        fitting = (own for own in self.held if labels and own.batch.schema.target.classes == labels.classes)
        return next((answers.probabilities for answers in fitting), None)

    def explanation(self, row: int) -> Json:
        rule, labels = self.model.rules[self.plain.fired.item(row)], self.model.data_labels
        explanation = {"kind": "rule", **rule.evidence(self.batch, row), **self.plain.context(row)}
        if labels:
            explanation["label_rates"] = label_rates(rule.label_counts or (), labels)
        return explanation

    def warnings(self) -> Iterator[tuple[int, Json]]:
        yield from super().warnings()
        for held, answers in zip(self.model.models, self.held, strict=True):
            for row, own in self._held_warnings(answers):
                yield row, own | {"message": f"In {held.label}: {own['message']}"}
        for row, stopped in self.model.rule_list.stopped_by_nulls(self.plain.batch, self.plain.fired):
            by_null: dict[int, list[str]] = {}
            for position, identifiers in stopped.items():
                for null in self.nulls_behind(row, position):
                    by_null[null] = list(dict.fromkeys(by_null.get(null, []) + identifiers))
            for null, identifiers in by_null.items():
                yield row, blocked_warning(self.batch, row, null, identifiers)

    def _held_warnings(self, answers: Answers) -> Iterator[tuple[int, Json]]:
        """Not those that the policy has given itself; nor a tie, which changes no probability."""
        for row, warnings in answers.batch.warnings.items():
            yield from ((row, own) for own in warnings if own not in self.batch.warnings.get(row, ()))
        yield from ((row, own) for row, own in answers.warnings() if own["code"] != "tie")

    def nulls_behind(self, row: int, position: int) -> list[int]:
        """The null features that make a feature of the `rule_list` null."""
        if (comparison := self.model.comparisons.get(position)) is None:
            return [position]
        return [own for own in (comparison.feature, comparison.other) if np.isnan(self.batch.rows[row, own])]
