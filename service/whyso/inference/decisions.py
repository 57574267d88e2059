"""An evaluated batch, and the result objects that HTTP, the command line and Python all return."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from whyso.explain.counterfactuals import counterfactuals
from whyso.explain.reason_codes.base import Codes
from whyso.explain.reason_codes.coders import coder_of
from whyso.explain.reason_codes.policy import PolicyCodes
from whyso.explain.sufficient_reasons import reason_for
from whyso.inference.options import CounterfactualOptions, DecisionOptions
from whyso.models.base import Answers, Model
from whyso.models.policy.model import PolicyAnswers
from whyso.rulelang.regions import OutOfBudget
from whyso.schema import Batch, Json, warning

_MIN_ROWS_TO_SHARE = 100


class Receipt(NamedTuple):
    """Where the decision log keeps a request. A decision's id is the `prefix` and then its row."""

    prefix: str
    time: datetime


class SharedResults(NamedTuple):
    """The distinct results, without any ids, and each row's place among them."""

    results: list[Json]
    places: list[int]


@dataclass(slots=True)
class Decisions:
    """The rows of a request from `start` on. `answers.batch` has the derived features too.

    Result objects are built only when asked for, since callers that write columns need none.
    """

    model: Model
    options: DecisionOptions
    inputs: Batch
    answers: Answers
    start: int
    ids: Sequence[str | int] | None
    _results: list[Json] | None = None
    _reason_codes: Codes | None = None
    _shared: SharedResults | None = None
    receipt: Receipt | None = None

    def __len__(self) -> int:
        return len(self.inputs)

    def warnings(self) -> Iterator[tuple[int, Json]]:
        """By row: first those about the inputs, then the model's."""
        for row, warnings in self.inputs.warnings.items():
            yield from ((row, own) for own in warnings)
        yield from self.answers.warnings()

    def reason_codes(self) -> Codes:
        """For a model that `has_reason_codes`."""
        if self._reason_codes is None:
            self._reason_codes = coder_of(self.model).codes(self.answers)
        return self._reason_codes

    def results(self) -> list[Json]:
        if self._results is None:
            self._results = self._with_ids(self._explain())
        return self._results

    def shared_results(self) -> SharedResults | None:
        """Each leaf's or rule's result once for all its rows; None where that saves little or is wrong."""
        if self._shared is None and len(self.inputs.rows) >= _MIN_ROWS_TO_SHARE and self._results is None:
            self._shared = self._share()
        return self._shared

    @property
    def rows(self) -> range:
        """Their places in the request."""
        return range(self.start, self.start + len(self.inputs.rows))

    def decision_ids(self) -> list[str]:
        """Empty without a decision log."""
        return [f"{self.receipt.prefix}{row}" for row in self.rows] if self.receipt else []

    def _share(self) -> SharedResults | None:
        model, inputs = self.model, self.inputs
        # A rule's reason codes also depend on why the rules before it failed.
        per_record = self.options.explain or self.options.searches or model.has_reason_codes
        if per_record or (endpoints := self.answers.endpoints()) is None:
            return None
        alone = np.asarray(np.isnan(self.answers.batch.rows).any(axis=1))
        alone[list(inputs.warnings)] = True
        groups = np.where(alone, -1 - np.arange(len(inputs)), endpoints)
        _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
        if 2 * len(firsts) > len(inputs):
            return None
        taken = inputs.take(firsts.tolist())
        distinct = Decisions(model, self.options, taken, model.evaluate(model.derive(taken)), 0, None)
        return SharedResults(distinct.results(), places.tolist())

    def _explain(self) -> list[Json]:
        results, target = _answer_objects(self.answers), self.model.schema.target
        for result, score in zip(results, self.answers.total_points() or (), strict=False):
            result["score"] = score
        if self.model.has_reason_codes:
            for result, codes in zip(results, self.reason_codes().as_json(), strict=True):
                result["reason_codes"] = codes
        if target.threshold is not None:
            for result in results:
                result["threshold"], result["positive"] = target.threshold, target.positive
        if self.options.explain:
            self._add_evidence(results)
            if isinstance(self.answers, PolicyAnswers):
                self._add_held_results(results, self.answers)
        for row, own in self.warnings():
            results[row].setdefault("warnings", []).append(own)
        if self.options.minimal:
            self._add_sufficient_reasons(results)
        if self.options.counterfactual:
            self._add_counterfactuals(results, self.options.counterfactual)
        return results

    def _with_ids(self, results: list[Json]) -> list[Json]:
        if self.receipt:
            for row, result in enumerate(results, self.start):
                result["decision_id"] = f"{self.receipt.prefix}{row}"
        if self.ids is None:
            return results
        return [{"id": self.ids[row], **result} for row, result in enumerate(results, self.start)]

    def _add_evidence(self, results: list[Json]) -> None:
        for row, result in enumerate(results):
            result["explanation"] = self.answers.explanation(row)
            if self.model.derivations:
                result["explanation"]["derived"] = self.model.derived_evidence(self.answers, row)

    def _add_held_results(self, results: list[Json], answers: PolicyAnswers) -> None:
        """Each reading gets its model's whole result, from the very answers that it was read from."""
        policy, options = answers.model, DecisionOptions(explain=True)
        codes = self._reason_codes.held if isinstance(self._reason_codes, PolicyCodes) else {}
        for reading in policy.readings:
            model, own = policy.models[reading.model].model, answers.held[reading.model]
            held = Decisions(
                model, options, own.batch, own, 0, None, None, codes.get(reading.model)
            ).results()
            for result, whole in zip(results, held, strict=True):
                result["explanation"]["derived"][reading.feature - len(policy.schema.inputs)]["result"] = (
                    whole
                )

    def _add_sufficient_reasons(self, results: list[Json]) -> None:
        for row, result in enumerate(results):
            try:
                reason = reason_for(self.model, self.answers, row)
                result["minimal_reason"] = [test.evidence(self.answers.batch, row) for test in reason]
            except OutOfBudget:
                result["minimal_reason"] = None
                message = "No minimal reason could be proved within the work budget."
                result.setdefault("warnings", []).append(warning("out_of_budget", None, message))

    def _add_counterfactuals(self, results: list[Json], asked: CounterfactualOptions) -> None:
        schema = self.model.schema
        found = counterfactuals(
            self.model, self.answers, asked.wanted_class(schema), asked.fixed_positions(schema)
        )
        for result, counterfactual in zip(results, found, strict=True):
            result["counterfactual"] = counterfactual


def _answer_objects(answers: Answers) -> list[Json]:
    classes, shares = answers.batch.schema.target.classes, answers.probabilities
    pairs = zip(answers.labels(), answers.reasons(), strict=True)
    if not classes:
        return [{"prediction": value, "reason": reason} for value, reason in pairs]
    if shares is None:
        return [{"prediction": label, "probabilities": None, "reason": reason} for label, reason in pairs]
    return [
        {"prediction": label, "probabilities": dict(zip(classes, row)), "reason": reason}  # noqa: B905 - slower
        for (label, reason), row in zip(pairs, shares.tolist(), strict=True)
    ]
