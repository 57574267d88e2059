"""Conditions on features, and the choice of a class, in SQL."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from whyso.export.sql_syntax import Dialect, case, chain
from whyso.models.conditions import EXCLUSIONS, Condition
from whyso.schema import Feature, Schema, Target, number_text, spellings
from whyso.schema.target import TIE_TOLERANCE
from whyso.schema.vocabulary import folded


def value_of(sql: Dialect, feature: Feature) -> str:
    """A feature's column, with NULL in place of its sentinels."""
    subject, sentinels = sql.column(feature.name), feature.sentinels
    numbers = sentinels.numbers if feature.numeric else ()
    texts = (
        sentinels.words
        if feature.numeric
        else [own for value in sentinels.values for own in spellings(value)]
    )
    tests = [f"{subject} IN ({', '.join(map(sql.double, numbers))})"] if numbers else []
    if texts:
        tests.append(f"{sql.as_text(subject)} IN ({', '.join(map(sql.text, dict.fromkeys(texts)))})")
    return f"CASE WHEN {' OR '.join(tests)} THEN NULL ELSE {subject} END" if tests else subject


def out_of_bounds(sql: Dialect, features: Iterable[Feature]) -> str:
    """True where whyso would refuse a row for a number outside its bounds; empty if there are none."""
    limits = ((own, sign, limit) for own in features for sign, limit in (("<", own.min), (">", own.max)))
    return chain(
        "OR",
        [
            f"{value_of(sql, own)} {sign} {sql.double(limit)}"
            for own, sign, limit in limits
            if limit is not None
        ],
    )


def holds(sql: Dialect, conditions: Iterable[Condition], schema: Schema) -> str:
    return chain("AND", [predicate(sql, condition, schema) for condition in conditions]) or "1 = 1"


def predicate(sql: Dialect, condition: Condition, schema: Schema) -> str:
    """True exactly where the condition holds; elsewhere false or NULL."""
    feature = schema.features[condition.feature]
    if not (feature.numeric or feature.open):
        return _known_category(sql, condition, feature)
    subject = value_of(sql, feature)
    if not condition.values:
        return f"{subject} IS NULL" if condition.op == "is missing" else f"{subject} IS NOT NULL"
    excluded = condition.op in EXCLUSIONS
    if not feature.numeric:
        return _categories(sql, subject, feature, map(int, condition.values), excluded)
    numbers = [_number(sql, number) for number in condition.values]
    if excluded or condition.op == "in":
        return _among(subject, numbers, excluded)
    return f"{subject} {condition.op} {numbers[0]}"


def _number(sql: Dialect, number: float) -> str:
    return number_text(number) if number.is_integer() and abs(number) < 2**24 else sql.double(number)


def _known_category(sql: Dialect, condition: Condition, feature: Feature) -> str:
    """Lists what passes rather than what fails, so that an unknown category counts as missing."""
    subject, codes = sql.column(feature.name), range(len(feature.values))
    if condition.op == "is missing":
        return f"({_categories(sql, subject, feature, codes)}) IS NOT TRUE"
    return _categories(sql, subject, feature, filter(condition.holds, codes))


def _categories(
    sql: Dialect, subject: str, feature: Feature, codes: Iterable[int], excluded: bool = False
) -> str:
    """Tests a column for some of a feature's categories, whether it holds texts, numbers or booleans."""
    values = [feature.values[code] for code in codes]
    others = [text for value in values for text in _as_boolean(sql, feature, value)]
    compared = sql.as_text(subject) if others else sql.exact(subject)
    if compared != subject:
        others += [text for value in values for text in _as_number(value)]
    unclaimed = [text for text in others if text not in feature.vocabulary.exact]
    return _among(compared, list(map(sql.text, dict.fromkeys(values + unclaimed))), excluded)


def _as_boolean(sql: Dialect, feature: Feature, category: str) -> list[str]:
    """How a database may hold a category that is the feature's one word for false, or for true."""
    for truth, words in enumerate(sql.truth_words):
        if folded(category) in words and sum(folded(own) in words for own in feature.values) == 1:
            word = str(bool(truth))
            return [word, word.upper(), *sql.booleans[truth]]
    return []


def _as_number(category: str) -> tuple[str, ...]:
    """A column of numbers may print the category 3.0 as 3, and 3 as 3.0."""
    with suppress(ValueError):
        if category in (texts := spellings(float(category))):
            return texts
    return ()


def _among(subject: str, values: Sequence[str], excluded: bool) -> str:
    if len(values) == 1:
        return f"{subject} {'<>' if excluded else '='} {values[0]}"
    return f"{subject} {'NOT IN' if excluded else 'IN'} ({', '.join(values)})" if values else "1 = 0"


def winner(sql: Dialect, scores: Sequence[str], target: Target) -> str:
    labels = list(map(sql.text, target.classes))
    if target.positive is not None and target.threshold is not None:
        positive = target.classes.index(target.positive)
        least = f"({sql.double(target.threshold)} - {sql.double(TIE_TOLERANCE)}) * ({chain('+', scores)})"
        return case([(f"{scores[positive]} >= {least}", labels[positive])], labels[1 - positive])
    order, nearly = np.argsort(-target.priors, kind="stable").tolist(), sql.double(1 - TIE_TOLERANCE)
    branches = []
    for place, own in enumerate(order[:-1], start=1):
        beats = [f"{scores[own]} >= {scores[rarer]} * {nearly}" for rarer in order[place:]]
        branches.append((chain("AND", beats), labels[own]))
    return case(branches, labels[order[-1]])
