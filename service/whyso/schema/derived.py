"""The spec's `[derived]` table: named expressions, each over columns and the derived features before it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from whyso.errors import InvalidInput, listed, shown, suggestion
from whyso.schema.expressions import (
    Expression,
    ExpressionError,
    columns_read,
    name_text,
    parse_expression,
    renamed,
)
from whyso.schema.expressions.syntax import OperandKind
from whyso.schema.features import KIND_WORDS, MAX_DERIVED, Feature
from whyso.schema.vocabulary import Vocabulary

Derived: TypeAlias = Mapping[str, Expression]


def read_derived(table: object) -> Derived:
    if not isinstance(table, Mapping):
        raise InvalidInput(
            'The spec\'s [derived] must be a table of lines such as ratio = "amount / income".'
        )
    if len(table) > MAX_DERIVED:
        raise InvalidInput(f"A spec has at most {MAX_DERIVED} derived features, not {len(table):,}.")
    return {str(name): _expression(str(name), text) for name, text in table.items()}


def _expression(name: str, text: object) -> Expression:
    subject = f"In the spec, the derived feature {shown(name)}"
    if not name.strip() or not name.isprintable():
        raise InvalidInput(f"{subject} needs a name that can be printed.")
    if not isinstance(text, str):
        raise InvalidInput(f'{subject} takes an expression as text, such as "a / b", not {shown(text)}.')
    try:
        return parse_expression(text)
    except ExpressionError as error:
        raise InvalidInput(f"{subject} has a faulty expression, {shown(text)}. {error}") from None


def bound_to(derived: Derived, columns: Sequence[str], holder: str) -> Derived:
    """With each name as `columns` spells it. Refuses a name that is neither there nor derived earlier."""
    names = [*columns, *derived]
    vocabulary, bound = Vocabulary(names), {}
    for own, (name, expression) in enumerate(derived.items(), len(columns)):
        subject, spelled = f"The derived feature {shown(name)}", {}
        if name in columns:
            raise InvalidInput(f"{subject} has the name of a column of {holder}; give it another.")
        for source in columns_read(expression):
            if (place := vocabulary.find(source)) is None:
                raise InvalidInput(
                    f"{subject} reads {shown(source)}, which is no column{suggestion(source, names)}; "
                    f"{holder} has {listed(columns, most=12) or 'none'}."
                )
            if place >= own:
                late = "itself" if place == own else f"{shown(source)}, which must be derived before it"
                raise InvalidInput(f"{subject} reads {late}.")
            spelled[source] = names[place]
        bound[name] = renamed(expression, spelled)
    return bound


def source_kinds(derived: Derived) -> dict[str, OperandKind]:
    """What each name that the expressions read must hold."""
    kinds: dict[str, OperandKind] = {}
    for name, expression in derived.items():
        for source, kind in columns_read(expression).items():
            held = kinds.setdefault(source, "numeric" if source in derived else kind)
            if held != kind:
                raise InvalidInput(
                    f"The derived feature {shown(name)} needs {KIND_WORDS[kind]} in {shown(source)}, "
                    f"which is elsewhere taken as {KIND_WORDS[held]}."
                )
    return kinds


def with_derived(features: Sequence[Feature], derived: Derived) -> list[Feature]:
    """The inputs, any that only the expressions read, and last the derived features."""
    by_name = {feature.name: feature for feature in features}
    for name, kind in source_kinds(derived).items():
        by_name.setdefault(name, Feature(name, kind))
    for name, expression in derived.items():
        feature = by_name.pop(name, Feature(name, "numeric"))
        if not feature.numeric:
            raise InvalidInput(
                f"The derived feature {shown(name)} is a number, not {KIND_WORDS[feature.kind]}."
            )
        by_name[name] = replace(feature, derived=True, expression=str(expression))
    return sorted(by_name.values(), key=lambda feature: feature.derived)


def date_advice(column: str) -> str:
    """How to learn from a column of dates."""
    name = name_text(column)
    lines = (json.dumps(text, ensure_ascii=False) for text in (f"month({name})", f"days({name}, OTHER_DATE)"))
    return "derive a number from them in the spec: under [derived], month = {} or age = {}".format(*lines)
