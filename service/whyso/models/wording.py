"""Conditions and rules as text in the rule language."""

import json
import re
from collections.abc import Iterable

from whyso.models.conditions import (
    LOWER_BOUNDS,
    NULL_OPERATORS,
    SET_OPERATORS,
    UPPER_BOUNDS,
    Condition,
    merged,
)
from whyso.schema.features import Feature, Schema
from whyso.schema.numbers import number_text

# A word never opens with a bracket or another kind of quote, which its writer would take for syntax.
BARE_WORD = re.compile(r'(?![(\'\u2018\u201c\u201e])[^\s"{},:#<>=!]+')
KEYWORDS = frozenset({"if", "and", "then", "else", "in", "not", "is", "missing", "vote", "votes"})


def quoted(text: str) -> str:
    """A name or value, in double quotes if it needs them. Control characters are always escaped."""
    if not text.isprintable():
        return json.dumps(text).replace("\x7f", "\\u007f")
    if BARE_WORD.fullmatch(text) and text.lower() not in KEYWORDS:
        return text
    return json.dumps(text, ensure_ascii=False)


def value_text(feature: Feature, encoded: float) -> str:
    return number_text(encoded) if feature.numeric else quoted(feature.values[int(encoded)])


def condition_text(condition: Condition, schema: Schema) -> str:
    feature = schema.features[condition.feature]
    test = f"{quoted(feature.name)} {condition.op}"
    if condition.op in NULL_OPERATORS:
        return test
    values = ", ".join(value_text(feature, value) for value in condition.values)
    return f"{test} {{{values}}}" if condition.op in SET_OPERATORS else f"{test} {values}"


def clauses(conditions: Iterable[Condition], schema: Schema) -> list[str]:
    """One text per merged condition, with two bounds on one feature as an interval: `30 < age <= 45`."""
    texts: list[str] = []
    lower: Condition | None = None
    for condition in merged(conditions, schema):
        text = condition_text(condition, schema)
        if lower and lower.feature == condition.feature and condition.op in UPPER_BOUNDS:
            texts[-1] = f"{number_text(lower.values[0])} {lower.op.replace('>', '<')} {text}"
        else:
            texts.append(text)
        lower = condition if condition.op in LOWER_BOUNDS else None
    return texts


def rule_text(identifier: str, conditions: Iterable[Condition], outcome: str, schema: Schema) -> str:
    return f"{quoted(identifier)}: IF {' AND '.join(clauses(conditions, schema))} THEN {outcome}"
