"""The stages of the query for a scorecard or a linear model."""

from collections.abc import Iterator

from whyso.export.cards import bin_conditions
from whyso.export.sql_conditions import predicate, value_of, winner
from whyso.export.sql_syntax import Dialect, Stage, case, chain
from whyso.models.base import REASON_CODE_COLUMNS
from whyso.models.conditions import among
from whyso.models.linear.model import Linear
from whyso.models.scorecard.model import Scorecard
from whyso.schema import Feature

# Shortfalls that agree to so many decimals tie, as they do in whyso.
_DECIMALS = 7


def card_stages(sql: Dialect, card: Scorecard, prefix: str) -> list[Stage]:
    points = {}
    for place, (feature, own) in enumerate(zip(card.one_hot.features, card.characteristics, strict=True)):
        # The first branch that holds is taken, so a bin's upper bound is enough.
        tests = (predicate(sql, conditions[-1], card.schema) for conditions in bin_conditions(card, place))
        lines = zip(tests, (str(line.points) for line in own.bins), strict=True)
        points[f"{prefix}points_{feature.name}"] = case(
            [*lines, *_if_other(sql, feature, str(own.other_points))], str(own.missing.points)
        )
    total = {f"{prefix}score": chain("+", [str(card.base_points), *map(sql.column, points)])}
    reasons = list(_reason_stages(sql, card, list(points), prefix))
    codes = [(sql.text(own.name), sql.text(own.reason_code)) for own in card.one_hot.features]
    score, classes = sql.column(f"{prefix}score"), card.schema.target.classes
    safe, risky = classes[1 - card.positive], classes[card.positive]
    answers = {f"{prefix}prediction": case([(f"{score} >= {card.cut_off}", sql.text(safe))], sql.text(risky))}
    for label in classes:
        factor = card.scale.factor if label == risky else -card.scale.factor
        answers[f"{prefix}p_{label}"] = _share(
            sql, [f"({score} - {sql.double(card.scale.offset)}) / {sql.double(factor)}"]
        )
    for name, (feature_column,) in zip(REASON_CODE_COLUMNS, reasons, strict=True):
        answers[prefix + name] = case(codes, "NULL", sql.exact(sql.column(feature_column)))
    return [points, total, *reasons, answers]


def _reason_stages(sql: Dialect, card: Scorecard, points: list[str], prefix: str) -> Iterator[Stage]:
    """Each rank takes the first line that the row has, of a feature that no earlier rank took."""
    lines = sorted(
        (-shortfall, place, earned)
        for place, (feature, own) in enumerate(zip(card.one_hot.features, card.characteristics, strict=True))
        for earned in {*own.points.tolist(), *[own.other_points] * (feature.unseen == "other")}
        if (shortfall := round(own.average - earned, _DECIMALS)) > 0
    )
    earlier: list[str] = []
    for rank in range(1, len(REASON_CODE_COLUMNS) + 1):
        branches = []
        taken = ", ".join(sql.exact(sql.column(own)) for own in earlier)
        for _, place, earned in lines:
            name = sql.text(card.one_hot.features[place].name)
            untaken = f" AND {name} NOT IN ({taken})" if earlier else ""
            branches.append((f"{sql.column(points[place])} = {earned}{untaken}", name))
        earlier.append(f"{prefix}reason_feature_{rank}")
        yield {earlier[-1]: case(branches, sql.null_text())}


def linear_stages(sql: Dialect, model: Linear, prefix: str) -> list[Stage]:
    classes = model.schema.target.classes
    by_feature = [list(_terms(sql, model, place)) for place in range(len(model.features))]
    sums = {
        f"{prefix}score_{label}": chain("\n    +", [sql.double(bias), *terms])
        for label, bias, *terms in zip(classes, model.bias.tolist(), *by_feature, strict=True)
    }
    scores, temperature = list(map(sql.column, sums)), sql.double(model.temperature)
    shares = {
        f"{prefix}p_{label}": _share(
            sql, [f"({other} - {own}) / {temperature}" for other in scores if other != own]
        )
        for label, own in zip(classes, scores, strict=True)
    }
    return [
        sums,
        shares,
        {f"{prefix}prediction": winner(sql, list(map(sql.column, shares)), model.schema.target)},
    ]


def _terms(sql: Dialect, model: Linear, place: int) -> Iterator[str]:
    """One feature's term of each class's score."""
    layout, position = model.one_hot, model.features[place]
    feature, weights = layout.features[place], model.weights[layout.starts[place] : layout.nulls[place] + 1]
    tests = [
        predicate(sql, among(position, feature, [code]), model.schema) for code in range(feature.code_count)
    ]
    for (*known, if_null), average in zip(
        weights.T.tolist(), model.average_terms[:, place].tolist(), strict=True
    ):
        if feature.numeric:
            centered = f"({value_of(sql, feature)} - {sql.double(model.center.item(place))})"
            yield f"COALESCE({centered} * {sql.double(known[0])}, {sql.double(if_null)})"
        else:
            branches = zip(tests, map(sql.double, known), strict=True)
            yield case([*branches, *_if_other(sql, feature, sql.double(average))], sql.double(if_null))


def _if_other(sql: Dialect, feature: Feature, value: str) -> list[tuple[str, str]]:
    """The branch after those of the known categories, if the spec takes others."""
    return [(f"{value_of(sql, feature)} IS NOT NULL", value)] if feature.unseen == "other" else []


def _share(sql: Dialect, log_odds: list[str]) -> str:
    """A class's probability, from each other class's log-odds against it. An overflow gives 0."""
    return f"1 / ({chain('+', ['1', *map(sql.exp, log_odds)])})"
