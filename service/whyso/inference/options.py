"""What a caller may ask of a decision, beyond its records."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from whyso.errors import InvalidInput, listed, shown, suggestion
from whyso.explain.search.exact import has_prover
from whyso.models.base import Model
from whyso.schema import Json, NotGiven, Schema, Unseen, Vocabulary, spellings
from whyso.text import with_article


class CounterfactualOptions(NamedTuple):
    """The class that a counterfactual should give (None for any other), and the features to leave alone."""

    to: str | None = None
    fixed: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, asked: object) -> "CounterfactualOptions":
        if not isinstance(asked, Mapping):
            raise InvalidInput(
                """'counterfactual' must be an object, such as {} or {"to": "good", "fixed": ["age"]}."""
            )
        for key in asked:
            if key not in cls._fields:
                raise InvalidInput(f"'counterfactual' takes 'to' and 'fixed', not {shown(key)}.")
        to, fixed = asked.get("to"), asked.get("fixed")
        if to is not None and not spellings(to):
            raise InvalidInput("The counterfactual's 'to' must be a class.")
        all_names = isinstance(fixed, list | tuple) and all(isinstance(name, str) for name in fixed)
        if fixed is not None and not all_names:
            raise InvalidInput("The counterfactual's 'fixed' must be a list of feature names.")
        return cls(None if to is None else spellings(to)[0], tuple(fixed or ()))

    def wanted_class(self, schema: Schema) -> int | None:
        if self.to is None:
            return None
        classes = schema.target.classes
        if (position := Vocabulary(classes).find_written(self.to)) is None:
            raise InvalidInput(
                f"The counterfactual's 'to' is {shown(self.to)}, but the classes are {listed(classes)}."
            )
        return position

    def fixed_positions(self, schema: Schema) -> set[int]:
        names = list(map(schema.own_name, self.fixed))
        for name in names:
            if name not in schema.known_columns:
                near = suggestion(name, (feature.name for feature in schema.inputs))
                raise InvalidInput(
                    f"The counterfactual's 'fixed' names {shown(name)}, which is not an input{near}."
                )
        return {schema.positions[name] for name in names if name in schema.positions}


class DecisionOptions(NamedTuple):
    """`minimal` asks for a sufficient reason."""

    unseen: Unseen = NotGiven.ERROR
    explain: bool = False
    minimal: bool = False
    counterfactual: CounterfactualOptions | None = None

    @classmethod
    def from_json(cls, options: Mapping[str, Any], *, explain: bool) -> "DecisionOptions":
        """Reads `unseen`, `minimal` and `counterfactual`, and ignores other keys."""
        minimal, asked = options.get("minimal"), options.get("counterfactual")
        if minimal is not None and not isinstance(minimal, bool):
            raise InvalidInput("'minimal' must be true or false.")
        wanted = asked is not None and asked is not False
        counterfactual = CounterfactualOptions.from_json({} if asked is True else asked) if wanted else None
        unseen = options.get("unseen")
        return cls(NotGiven.ERROR if unseen is None else unseen, explain, bool(minimal), counterfactual)

    def as_json(self, schema: Schema) -> Json:
        """The shortest form, which the decision log keeps."""
        unseen = None if isinstance(self.unseen, NotGiven) else self.unseen
        options: Json = {"explain": self.explain, "unseen": unseen}
        if self.minimal:
            options["minimal"] = True
        if counterfactual := self.counterfactual:
            wanted = counterfactual.wanted_class(schema)
            to = None if wanted is None else schema.target.classes[wanted]
            options["counterfactual"] = {"to": to, "fixed": sorted(set(counterfactual.fixed))}
        return options

    @property
    def searches(self) -> int:
        """How many searches each record needs."""
        return self.minimal + (self.counterfactual is not None)

    def check(self, model: Model) -> None:
        """Refuses what this model cannot answer, whatever the records are."""
        if not (self.minimal or self.counterfactual):
            return
        if model.schema.target.numeric:
            asked = "A minimal reason" if self.minimal else "A counterfactual"
            raise InvalidInput(f"{asked} needs a model with classes, and this one predicts a number.")
        if self.minimal and not has_prover(model):
            kinds = {"rules": "rules that vote", "bayes": "naive Bayes with normal densities or zero counts"}
            raise InvalidInput(
                "'minimal' is for trees, ordered rules, policies, scorecards, linear models and naive Bayes, "
                f"not for {kinds.get(model.name, with_article(model.name) + ' model')}."
            )
        if self.counterfactual:
            self.counterfactual.wanted_class(model.schema)
            self.counterfactual.fixed_positions(model.schema)
