"""A validation's figures as tables of text, which the terminal and the page both show."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from whyso.evaluation.groups import MIN_GROUP_ROWS, Group
from whyso.evaluation.intervals import Interval
from whyso.evaluation.trade_off import Confusion, TradeOff
from whyso.evaluation.validation import Validation
from whyso.pages.filters import visible
from whyso.pages.tables import FIGURES, SHARE, Table, written
from whyso.schema import number_text


def span(interval: Interval | None, form: str) -> str:
    return "" if interval is None else " to ".join(written(end, form) for end in interval)


def scores_table(validation: Validation) -> Table:
    lines = []
    for name, value in validation.figures.items():
        title, form = FIGURES[name]
        interval, constant = validation.intervals.get(name), validation.constant.get(name)
        lines.append([title, written(value, form), span(interval, form), written(constant, form)])
    return Table(["figure", "value", "95% interval", "a constant's"], lines, _scores_notes(validation))


def _scores_notes(validation: Validation) -> list[str]:
    rows, notes = validation.rows, []
    if not rows.answers_are_labels:
        notes.append("These are the figures of the risks that the policy reads from its model.")
    if validation.ranking and not validation.ranking.has_both:
        notes.append(f"A ranking is judged on rows of {_positive(validation)} and others; these lack one.")
    elif validation.ranking and len(rows.classes) > 2:
        notes.append(
            f"AUC is the mean over the classes. Gini, KS, average precision and the Brier score set "
            f"{_positive(validation)} against the rest."
        )
    if rows.classes and rows.probabilities is None:
        notes.append("The model gives no probabilities, so there are no figures of ranking or calibration.")
    if rows.weights is not None:
        notes.append("Scores and shares are weighted; counts are of rows.")
    return notes


def deciles_table(validation: Validation) -> Table:
    lines = [
        [
            str(place),
            f"{own.rows:,}",
            *map(written, (own.predicted, own.observed)),
            written(own.lift, ".2f"),
            written(own.captured),
        ]
        for place, own in enumerate(validation.deciles, start=1)
    ]
    notes = ["Rows of equal risk stay together, so there are fewer than ten."] * (len(lines) < 10)
    head = ["riskiest first", "rows", "predicted", f"truly {_positive(validation)}", "lift", "captured"]
    return Table(head, lines, notes)


def outcomes_table(validation: Validation) -> Table:
    lines = [
        [visible(own.outcome), f"{own.rows:,}", written(own.share), written(own.observed)]
        for own in validation.outcomes
    ]
    return Table(["outcome", "rows", "share", f"truly {_positive(validation)}"], lines)


def groups_table(validation: Validation, column: str) -> Table:
    groups, adverse = validation.groups[column], visible(validation.adverse or "")
    figures = [
        ("observed", f"truly {_positive(validation)}", SHARE),
        ("adverse_rate", f"answered {adverse}", SHARE),
        ("impact_ratio", "impact ratio", ".2f"),
        ("auc", *FIGURES["auc"]),
        ("false_positive_rate", "false positives", SHARE),
        ("false_negative_rate", "false negatives", SHARE),
        *[("accuracy", *FIGURES["accuracy"])] * (len(validation.rows.classes) > 2),
        ("mae", *FIGURES["mae"]),
    ]
    figures = [own for own in figures if any(getattr(group, own[0]) is not None for group in groups)]
    lines = [
        [
            _group_name(group.value) + " *" * group.too_small,
            f"{group.rows:,}",
            *(written(getattr(group, key), form) for key, _, form in figures),
        ]
        for group in groups
    ]
    head = [visible(column), "rows", *(title for _, title, _ in figures)]
    return Table(head, lines, _groups_notes(groups, adverse))


def _groups_notes(groups: Sequence[Group], adverse: str) -> list[str]:
    first, notes = groups[0], []
    if first.impact_ratio is not None:
        best = f"{visible(first.column)} = {_group_name(first.reference)}"
        notes.append(
            f"An impact ratio is the share not answered {adverse}, over that of the best group, {best}."
        )
    elif first.adverse_rate is not None:
        notes.append(
            f"Impact ratios need a group of {MIN_GROUP_ROWS} rows or more, not all answered {adverse}."
        )
    if any(group.too_small for group in groups):
        notes.append(f"* Too small to judge: fewer than {MIN_GROUP_ROWS} rows.")
    return notes


def _group_name(value: str | None) -> str:
    return "(null)" if value is None else visible(value)


def trade_off_table(validation: Validation, threshold: float) -> Table:
    """The model's own answers, which a rule's label or a tie may set apart from any threshold's."""
    ranking, flagged = validation.ranking, validation.rows.predictions == validation.focus.positive
    assert ranking
    counts = np.bincount(2 * ~flagged + ~ranking.positive, ranking.weights, minlength=4).tolist()
    around = TradeOff(ranking.risks, ranking.positive, ranking.weights).around(threshold)
    named = [(number_text(own.threshold), own) for own in around if own.threshold != threshold]
    named.append(("as it answers", Confusion(threshold, *counts)))
    rates = attrgetter("positive_rate", "recall", "precision", "false_positive_rate", "false_omission_rate")
    named.sort(key=lambda line: line[1].flagged)
    lines = [[name, *map(written, rates(own))] for name, own in named]
    name = _positive(validation)
    head = [
        "threshold",
        f"answered {name}",
        "recall",
        "precision",
        "false positives",
        f"{name} among the rest",
    ]
    return Table(head, lines)


def _positive(validation: Validation) -> str:
    return visible(validation.positive or "positive")
