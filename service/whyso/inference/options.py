"""What a caller may ask beyond the explanation: a minimal reason, and what would change the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from whyso.errors import InvalidInput, listed, shown, suggestion
from whyso.explain.counterfactuals import Counterfactuals
from whyso.explain.search.base import STEPS
from whyso.explain.search.exact import has_prover
from whyso.explain.search.probing import trial_budget
from whyso.explain.sufficient_reasons import minimal_reason
from whyso.models.base import Answers, Model
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.rulelang.regions import OutOfBudget
from whyso.schema.batch import Batch, warning
from whyso.schema.features import Schema
from whyso.schema.types import Json
from whyso.schema.vocabulary import Vocabulary, spellings

_WISH_KEYS = ("to", "fixed")
_SECONDS_PER_STEP = 1e-6


@dataclass(frozen=True)
class CounterfactualOptions:
    """The class that a counterfactual should give (None for any other), and the features to leave alone."""

    to: str | None = None
    fixed: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, wish: object) -> "CounterfactualOptions":
        if not isinstance(wish, Mapping):
            raise InvalidInput(
                """'counterfactual' must be an object, such as {} or {"to": "good", "fixed": ["age"]}."""
            )
        for key in wish:
            if key not in _WISH_KEYS:
                raise InvalidInput(f"'counterfactual' takes 'to' and 'fixed', not {shown(key)}.")
        to, fixed = wish.get("to"), wish.get("fixed")
        if to is not None and not spellings(to):
            raise InvalidInput("The counterfactual's 'to' must be a class.")
        if fixed is not None and not (
            isinstance(fixed, list | tuple) and all(isinstance(name, str) for name in fixed)
        ):
            raise InvalidInput("The counterfactual's 'fixed' must be a list of feature names.")
        return cls(None if to is None else spellings(to)[0], tuple(fixed or ()))

    def wanted_class(self, schema: Schema) -> int | None:
        if self.to is None:
            return None
        classes = schema.target.classes
        if (position := Vocabulary(classes).find(self.to)) is None:
            raise InvalidInput(
                f"The counterfactual's 'to' is {shown(self.to)}, but the classes are {listed(classes)}."
            )
        return position

    def fixed_positions(self, schema: Schema) -> set[int]:
        for name in self.fixed:
            if name not in schema.known_columns:
                near = suggestion(name, schema.positions)
                raise InvalidInput(
                    f"The counterfactual's 'fixed' names {shown(name)}, which this model lacks{near}."
                )
        return {schema.positions[name] for name in self.fixed if name in schema.positions}


@dataclass(frozen=True)
class Inquiry:
    """It is false when it asks for nothing."""

    minimal: bool = False
    counterfactual: CounterfactualOptions | None = None

    @classmethod
    def from_json(cls, options: Mapping[str, object]) -> "Inquiry":
        """Reads a request's `minimal` and `counterfactual`, and passes over its other keys."""
        minimal, wish = options.get("minimal"), options.get("counterfactual")
        if minimal is not None and not isinstance(minimal, bool):
            raise InvalidInput("'minimal' must be true or false.")
        if wish is None or isinstance(wish, bool):
            return cls(bool(minimal), CounterfactualOptions() if wish else None)
        return cls(bool(minimal), CounterfactualOptions.from_json(wish))

    def as_json(self, schema: Schema) -> Json:
        """What `from_json` reads, in its shortest form."""
        options: Json = {"minimal": True} if self.minimal else {}
        if wish := self.counterfactual:
            wanted = wish.wanted_class(schema)
            to = None if wanted is None else schema.target.classes[wanted]
            options["counterfactual"] = {"to": to, "fixed": sorted(set(wish.fixed))}
        return options

    def __bool__(self) -> bool:
        return self.minimal or self.counterfactual is not None

    def check(self, model: Model) -> None:
        """Refuses what this model cannot answer, whatever the records are."""
        if self and model.schema.target.numeric:
            asked = "A minimal reason" if self.minimal else "A counterfactual"
            raise InvalidInput(f"{asked} needs a model with classes, and this one predicts a number.")
        if self.minimal and not has_prover(model):
            kind = "rules that vote" if isinstance(model, RuleList) else f"a {model.name} model"
            raise InvalidInput(f"'minimal' is for trees and ordered rules, not for {kind}.")
        if self.counterfactual:
            self.counterfactual.wanted_class(model.schema)
            self.counterfactual.fixed_positions(model.schema)

    def cost(self, model: Model, batch: Batch) -> float:
        """Roughly how many seconds `extend` takes. An exact search is reckoned at its usual length."""
        if not isinstance(model, Tree | RuleList):
            return len(batch) * trial_budget(model)[1] if self.counterfactual else 0.0
        blended = int(np.isnan(batch.rows).any(axis=1).sum()) if isinstance(model, Tree) else 0
        steps = 200 + model.size * (4 if isinstance(model, Tree) else 20 + model.size // 4)
        total = (len(batch) - blended) * min(steps, STEPS) + blended * min(30 * steps, STEPS)
        return (self.minimal + bool(self.counterfactual)) * total * _SECONDS_PER_STEP

    def extend(self, model: Model, answers: Answers, results: Sequence[Json]) -> None:
        """Adds `minimal_reason` and `counterfactual`, as asked, to each of the answers' results."""
        self.check(model)
        if self.minimal and has_prover(model):
            for row, result in enumerate(results):
                _add_minimal_reason(model, answers, row, result)
        if wish := self.counterfactual:
            finder = Counterfactuals(
                model, wish.wanted_class(model.schema), wish.fixed_positions(model.schema)
            )
            for row, result in enumerate(results):
                result["counterfactual"] = finder.of(
                    answers.batch.rows[row].tolist(), answers.predictions.item(row)
                )


def _add_minimal_reason(model: Tree | RuleList, answers: Answers, row: int, result: Json) -> None:
    batch = answers.batch
    try:
        reason = minimal_reason(model, batch.rows[row].tolist(), answers.predictions.item(row))
        result["minimal_reason"] = [condition.evidence(batch, row) for condition in reason]
    except OutOfBudget:
        result["minimal_reason"] = None
        message = "No minimal reason could be proved within the work budget."
        result.setdefault("warnings", []).append(warning("out_of_budget", None, message))
