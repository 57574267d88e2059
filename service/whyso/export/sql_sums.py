"""The stages of the query for a scorecard or a linear model."""

from collections.abc import Iterator

from whyso.export.cards import bin_conditions, cut_off
from whyso.export.sql_syntax import (
    Stage,
    case,
    chain,
    column,
    double,
    predicate,
    text,
    value_of,
    winner,
)
from whyso.models.base import REASON_CODE_COLUMNS
from whyso.models.conditions import among
from whyso.models.linear.model import Linear
from whyso.models.scorecard.model import Scorecard

# Shortfalls that agree to so many decimals tie, as they do in whyso.
_DECIMALS = 7


def card_stages(card: Scorecard, prefix: str) -> list[Stage]:
    points = {}
    for place, (feature, own) in enumerate(zip(card.one_hot.features, card.characteristics, strict=True)):
        # The first branch that holds is taken, so a bin's upper bound is enough.
        tests = (predicate(conditions[-1], card.schema) for conditions in bin_conditions(card, place))
        lines = zip(tests, (str(line.points) for line in own.bins), strict=True)
        points[f"{prefix}points_{feature.name}"] = case(lines, str(own.missing.points))
    total = {f"{prefix}score": chain("+", [str(card.base_points), *map(column, points)])}
    reasons = list(_reason_stages(card, list(points), prefix))
    codes = [(text(own.name), text(own.reason_code)) for own in card.one_hot.features]
    score, classes = column(f"{prefix}score"), card.schema.target.classes
    safe, risky = classes[1 - card.positive], classes[card.positive]
    answers = {f"{prefix}prediction": case([(f"{score} >= {cut_off(card)}", text(safe))], text(risky))}
    for label in classes:
        factor = card.scale.factor if label == risky else -card.scale.factor
        answers[f"{prefix}p_{label}"] = _share(
            [f"({score} - {double(card.scale.offset)}) / {double(factor)}"]
        )
    for name, (feature_column,) in zip(REASON_CODE_COLUMNS, reasons, strict=True):
        answers[prefix + name] = case(codes, "NULL", column(feature_column))
    return [points, total, *reasons, answers]


def _reason_stages(card: Scorecard, points: list[str], prefix: str) -> Iterator[Stage]:
    """Each rank takes the first line that the row has, of a feature that no earlier rank took."""
    lines = sorted(
        (-shortfall, place, earned)
        for place, own in enumerate(card.characteristics)
        for earned in set(own.points.tolist())
        if (shortfall := round(own.average - earned, _DECIMALS)) > 0
    )
    earlier: list[str] = []
    for rank in range(1, len(REASON_CODE_COLUMNS) + 1):
        branches = []
        for _, place, earned in lines:
            name = text(card.one_hot.features[place].name)
            untaken = f" AND {name} NOT IN ({', '.join(map(column, earlier))})" if earlier else ""
            branches.append((f"{column(points[place])} = {earned}{untaken}", name))
        earlier.append(f"{prefix}reason_feature_{rank}")
        yield {earlier[-1]: case(branches, "CAST(NULL AS TEXT)")}


def linear_stages(model: Linear, prefix: str) -> list[Stage]:
    classes = model.schema.target.classes
    by_feature = [list(_terms(model, place)) for place in range(len(model.features))]
    sums = {
        f"{prefix}score_{label}": chain("\n    +", [double(bias), *terms])
        for label, bias, *terms in zip(classes, model.bias.tolist(), *by_feature, strict=True)
    }
    scores, temperature = list(map(column, sums)), double(model.temperature)
    shares = {
        f"{prefix}p_{label}": _share(
            [f"({other} - {own}) / {temperature}" for other in scores if other != own]
        )
        for label, own in zip(classes, scores, strict=True)
    }
    return [sums, shares, {f"{prefix}prediction": winner(list(map(column, shares)), model.schema.target)}]


def _terms(model: Linear, place: int) -> Iterator[str]:
    """One feature's term of each class's score."""
    layout, position = model.one_hot, model.features[place]
    feature, weights = layout.features[place], model.weights[layout.starts[place] : layout.nulls[place] + 1]
    tests = [predicate(among(position, feature, [code]), model.schema) for code in range(feature.code_count)]
    for *known, if_null in weights.T.tolist():
        if feature.numeric:
            term = f"({value_of(feature)} - {double(model.center.item(place))}) * {double(known[0])}"
            yield f"COALESCE({term}, {double(if_null)})"
        else:
            yield case(zip(tests, map(double, known), strict=True), double(if_null))


def _share(log_odds: list[str]) -> str:
    """A class's probability, from each other class's log-odds against it. An overflow gives 0."""
    return f"1 / ({chain('+', ['1', *(f'EXP({own})' for own in log_odds)])})"
