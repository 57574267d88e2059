"""A policy's derived features: its LETs, and the models that they read."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from whyso.errors import WhysoError, listed, shown, suggestion
from whyso.models.policy.held import HeldModel
from whyso.models.policy.model import MAX_MODELS, MAX_NESTING, Policy, can_read
from whyso.rulelang.lexer import Token
from whyso.rulelang.syntax import LetNode, ModelCall, RuleListNode
from whyso.schema import Feature, Vocabulary
from whyso.schema.derived import Derived
from whyso.schema.expressions import Expression, columns_read
from whyso.schema.features import MAX_DERIVED

# From a reference such as credit@3.
ModelFinder: TypeAlias = Callable[[str], HeldModel]


class Definitions:
    """`lets` are in the order of computing. `readings` has, for a model's answer, its model and class.

    A rule may also name a feature that the spec or one of the models derives, as if it had a LET.
    """

    def __init__(self, written: RuleListNode, find_model: ModelFinder, in_spec: Derived) -> None:
        if len(written.lets) > MAX_DERIVED:
            raise written.lets[MAX_DERIVED].name.error(f"a file has at most {MAX_DERIVED} LETs")
        self.models: list[HeldModel] = []
        self.readings: dict[str, tuple[int, int | None]] = {}
        self.lets: dict[str, LetNode] = {}
        self._find_model, self._places = find_model, dict[str, int]()
        self._written = {let.name.text for let in written.lets}
        for name, call in written.lets:
            if isinstance(call, ModelCall):
                self.readings[name.text] = self._reading(call)
        self._in_spec = in_spec
        self._defining: set[str] = set()
        for let in written.lets:
            self._define(let)
        for condition in written.conditions:
            for name in condition.names:
                self._borrow(name)

    @property
    def expressions(self) -> Iterable[tuple[Token, Expression]]:
        return ((name, value) for name, value in self.lets.values() if not isinstance(value, ModelCall))

    @property
    def features(self) -> list[Feature]:
        texts = {name.text: str(expression) for name, expression in self.expressions}
        return [Feature(name, "numeric", derived=True, expression=texts.get(name)) for name in self.lets]

    def _define(self, let: LetNode) -> None:
        name = let.name
        if name.text in self.lets:
            raise name.error(
                f"{shown(name.text)} already has a LET, on line {self.lets[name.text].name.line}"
            )
        if self._in_spec.get(name.text, let.value) != let.value:
            raise name.error(f"the spec derives {shown(name.text)} otherwise, as {self._in_spec[name.text]}")
        self._defining.add(name.text)
        for read in () if isinstance(let.value, ModelCall) else columns_read(let.value):
            if read not in self.lets and (read in self._written or read in self._defining):
                raise name.error(
                    f"{shown(name.text)} reads {shown(read)}, which needs its LET before this one"
                )
            self._borrow(name._replace(text=read))
        self.lets[name.text] = let

    def _borrow(self, name: Token) -> None:
        if name.text in self.lets:
            return
        if name.text in self._in_spec:
            found = {self._in_spec[name.text]}
        elif any(name.text in held.model.schema.known_columns for held in self.models):
            return
        else:
            schemas = (held.model.schema for held in self.models)
            formulas = (own.formulas.get(own.positions.get(name.text, -1)) for own in schemas)
            found = {formula.expression for formula in formulas if formula}
        if len(found) > 1:
            raise name.error(f"the models derive {shown(name.text)} in different ways; give it a LET")
        for expression in found:
            self._define(LetNode(name, expression))

    def _reading(self, call: ModelCall) -> tuple[int, int | None]:
        place = self._place(call.model)
        held, label = self.models[place], None
        classes = held.model.schema.target.classes
        if call.label is None:
            if not can_read(held.model, None):
                raise call.model.error(f"{held.label} is no scorecard, so it has no score; use probability()")
        elif not can_read(held.model, 0):
            cause = "its rules have none of their own" if classes else "it predicts a number"
            raise call.model.error(f"{held.label} gives no probabilities: {cause}")
        elif (label := Vocabulary(classes).find_written(call.label.text)) is None:
            unknown = f"{shown(call.label.text)}{suggestion(call.label.text, classes)}"
            raise call.label.error(f"{held.label} has no class {unknown}; it has {listed(classes)}")
        return place, label

    def _place(self, reference: Token) -> int:
        """A version is held once, whatever it is called and however often it is read."""
        if reference.text not in self._places:
            try:
                held = self._find_model(reference.text)
            except WhysoError as error:
                raise type(error)(f"Line {reference.line}, column {reference.column}: {error}") from None
            labels = [own.label for own in self.models]
            if held.label not in labels:
                self._hold(held, reference)
            self._places[reference.text] = [*labels, held.label].index(held.label)
        return self._places[reference.text]

    def _hold(self, held: HeldModel, reference: Token) -> None:
        self.models.append(held)
        policies = [own.model for own in self.models if isinstance(own.model, Policy)]
        if any(policy.nesting >= MAX_NESTING for policy in policies):
            raise reference.error(f"policies nest at most {MAX_NESTING} deep")
        if len(self.models) + sum(policy.model_count for policy in policies) > MAX_MODELS:
            raise reference.error(
                f"a policy holds at most {MAX_MODELS} models, counting those that they hold"
            )
