"""Pieces of SQL that mean the same in SQLite and DuckDB."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from whyso.errors import InvalidInput
from whyso.export.outputs import refuse_characters
from whyso.models.conditions import EXCLUSIONS, Condition
from whyso.schema import Feature, Schema, Target, number_text, spellings
from whyso.schema.target import TIE_TOLERANCE

# New columns by name. Each stage of a query can read the columns of those before it.
Stage: TypeAlias = dict[str, str]

# Engines limit the depth of an expression, and each operator in a chain adds a level.
_LONGEST_CHAIN = 40


def identifier(name: str) -> str:
    if not name:
        raise InvalidInput("SQL cannot hold an empty name.")
    return _quoted(name, '"')


def column(name: str) -> str:
    # Qualified, because SQLite reads a lone quoted name that it cannot find as text.
    return f"t.{identifier(name)}"


def value_of(feature: Feature) -> str:
    """A feature's column, with NULL in place of its sentinels."""
    subject, sentinels = column(feature.name), feature.sentinels
    numbers = sentinels.numbers if feature.numeric else ()
    texts = (
        sentinels.words
        if feature.numeric
        else [own for value in sentinels.values for own in spellings(value)]
    )
    tests = [f"{subject} IN ({', '.join(map(double, numbers))})"] if numbers else []
    if texts:
        tests.append(f"CAST({subject} AS TEXT) IN ({', '.join(map(text, dict.fromkeys(texts)))})")
    return f"CASE WHEN {' OR '.join(tests)} THEN NULL ELSE {subject} END" if tests else subject


def out_of_bounds(features: Iterable[Feature]) -> str:
    """True where whyso would refuse a row for a number outside its bounds; empty if there are none."""
    limits = ((own, sign, limit) for own in features for sign, limit in (("<", own.min), (">", own.max)))
    return chain(
        "OR", [f"{value_of(own)} {sign} {double(limit)}" for own, sign, limit in limits if limit is not None]
    )


def text(value: str) -> str:
    return _quoted(value, "'")


def _quoted(content: str, mark: str) -> str:
    refuse_characters("\0", [content], "SQL")
    return mark + content.replace(mark, mark * 2) + mark


def double(number: float) -> str:
    """Without an exponent, DuckDB would read a decimal, and SQLite would divide whole numbers."""
    digits = number_text(number)
    return digits if "e" in digits else f"{digits}e0"


def chain(operator: str, terms: Sequence[str]) -> str:
    while len(terms) > _LONGEST_CHAIN:
        starts = range(0, len(terms), _LONGEST_CHAIN)
        terms = [f"({chain(operator, terms[start : start + _LONGEST_CHAIN])})" for start in starts]
    return f" {operator} ".join(terms)


def case(branches: Iterable[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    lines = [f"    WHEN {when} THEN {then}" for when, then in branches]
    opening = f"CASE {subject}".rstrip()
    return "\n".join([opening, *lines, f"    ELSE {otherwise}", "  END"]) if lines else otherwise


def holds(conditions: Iterable[Condition], schema: Schema) -> str:
    return chain("AND", [predicate(condition, schema) for condition in conditions]) or "1 = 1"


def predicate(condition: Condition, schema: Schema) -> str:
    """True exactly where the condition holds; elsewhere false or NULL."""
    feature = schema.features[condition.feature]
    subject = value_of(feature)
    if not (feature.numeric or feature.open):
        return _known_category(condition, feature)
    if not condition.values:
        return f"{subject} IS NULL" if condition.op == "is missing" else f"{subject} IS NOT NULL"
    values = [_value(feature, value) for value in condition.values]
    if len(values) > 1:
        return f"{subject} {condition.op.upper()} ({', '.join(values)})"
    operator = "<>" if condition.op in EXCLUSIONS else "=" if condition.op == "in" else condition.op
    return f"{subject} {operator} {values[0]}"


def _known_category(condition: Condition, feature: Feature) -> str:
    """Lists what passes rather than what fails, so that an unknown category counts as missing."""
    if condition.op == "is missing":
        return f"({_among(feature, feature.values)}) IS NOT TRUE"
    return _among(feature, [value for code, value in enumerate(feature.values) if condition.holds(code)])


def _among(feature: Feature, values: Sequence[str]) -> str:
    if len(values) == 1:
        return f"{column(feature.name)} = {text(values[0])}"
    return f"{column(feature.name)} IN ({', '.join(map(text, values))})" if values else "1 = 0"


def _value(feature: Feature, encoded: float) -> str:
    if not feature.numeric:
        return text(feature.values[int(encoded)])
    return number_text(encoded) if encoded.is_integer() and abs(encoded) < 2**24 else double(encoded)


def winner(scores: Sequence[str], target: Target) -> str:
    labels = list(map(text, target.classes))
    if target.positive is not None and target.threshold is not None:
        positive = target.classes.index(target.positive)
        least = f"({double(target.threshold)} - {double(TIE_TOLERANCE)}) * ({chain('+', scores)})"
        return case([(f"{scores[positive]} >= {least}", labels[positive])], labels[1 - positive])
    order, nearly = np.argsort(-target.priors, kind="stable").tolist(), double(1 - TIE_TOLERANCE)
    branches = []
    for place, own in enumerate(order[:-1], start=1):
        beats = [f"{scores[own]} >= {scores[rarer]} * {nearly}" for rarer in order[place:]]
        branches.append((chain("AND", beats), labels[own]))
    return case(branches, labels[order[-1]])
