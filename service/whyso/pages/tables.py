"""Scores as tables of text, which the terminal and the pages both show."""

from collections.abc import Sequence
from typing import NamedTuple

from whyso.pages.filters import visible
from whyso.store.card import Card, FoldPlan, Period, Scores
from whyso.text import aligned, share_text

SHARE = "share"
_METHODS = {"test": "a test file", "fidelity": "agreement with the imitated model"}
# Each figure's name for people, and its format.
FIGURES = {
    "auc": ("AUC", ".3f"),
    "gini": ("Gini", ".3f"),
    "ks": ("KS", ".3f"),
    "average_precision": ("average precision", ".3f"),
    "log_loss": ("log loss", ".3f"),
    "brier": ("Brier score", ".4f"),
    "accuracy": ("accuracy", ".1%"),
    "balanced_accuracy": ("balanced accuracy", ".1%"),
    "rmse": ("RMSE", ".6g"),
    "mae": ("mean absolute error", ".6g"),
    "r2": ("R²", ".3f"),
}


class Table(NamedTuple):
    """The first column names the line, and the others hold numbers."""

    head: list[str]
    lines: list[list[str]]
    notes: Sequence[str] = ()

    def text(self) -> str:
        return "\n".join([aligned([self.head, *self.lines], "<" + ">" * (len(self.head) - 1)), *self.notes])


def written(number: float | None, form: str = SHARE) -> str:
    if number is None:
        return "-"
    return share_text(number) if form == SHARE else format(number, f"z{form}" if form[0] == "." else form)


def training_tables(card: Card) -> dict[str, Table]:
    """The scores that the model file holds, by title."""
    plan = card.fold_plan or FoldPlan()
    folded = f"cross-validation {plan.text}".rstrip()
    methods: Sequence[tuple[str, Scores | Period]] = [
        (_METHODS.get(name, folded), own) for name, own in card.scores.items()
    ]
    tables = {
        "Scores from training": _stored_scores("measured by", methods),
        "Period by period": periods_table(plan),
    }
    return {title: table for title, table in tables.items() if table.lines}


def periods_table(plan: FoldPlan) -> Table:
    return _stored_scores("period", [(period.text, period) for period in plan.periods])


def _stored_scores(head: str, named: Sequence[tuple[str, Scores | Period]]) -> Table:
    figures = {"base_rate": ("base rate", SHARE), **FIGURES}
    keys = [key for key in figures if any(getattr(own, key, None) is not None for _, own in named)]
    lines = [
        [visible(name), f"{own.rows:,}", *(written(getattr(own, key), figures[key][1]) for key in keys)]
        for name, own in named
    ]
    return Table([head, "rows", *(figures[key][0] for key in keys)], lines)
