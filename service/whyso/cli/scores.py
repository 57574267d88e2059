"""Scores as text."""

from collections.abc import Sequence

from whyso.schema import Target
from whyso.store.card import Card, FoldPlan, Period, Scores
from whyso.text import aligned, counted, quoted, share_text

_MAX_CLASSES_IN_A_MATRIX = 30
_HEADINGS = {"test": "On the test file", "fidelity": "Agreement with the imitated model, on held-out rows"}
_PERIOD_FIGURES = (
    ("base rate", "base_rate", ".1%"),
    ("AUC", "auc", ".3f"),
    ("log loss", "log_loss", ".3f"),
    ("accuracy", "accuracy", ".1%"),
    ("RMSE", "rmse", ".6g"),
)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def card_scores_text(card: Card, target: Target) -> str:
    parts = []
    for method, scores in card.scores.items():
        parts.append(
            scores_text(_HEADINGS.get(method) or folds_heading(scores.folds, card.fold_plan), scores, target)
        )
        if method == "cross_validation" and card.fold_plan and card.fold_plan.periods:
            parts.append(_period_table(card.fold_plan.periods))
    return "\n\n".join(parts)


def folds_heading(folds: int | None, plan: FoldPlan | None) -> str:
    return f"Cross-validated, {counted(folds or 0, 'fold')}{f' {plan.text}' if plan else ''}"


def _period_table(periods: Sequence[Period]) -> str:
    columns = {
        "rows before": [f"{period.fitted_rows:,}" for period in periods],
        "rows": [f"{period.rows:,}" for period in periods],
    }
    for name, field, style in _PERIOD_FIGURES:
        figures = [getattr(period, field) for period in periods]
        if any(figure is not None for figure in figures):
            columns[name] = ["-" if figure is None else f"{figure:{style}}" for figure in figures]
    lines = zip((period.text for period in periods), *columns.values(), strict=True)
    return aligned([["period", *columns], *lines], "<" + ">" * len(columns))


def scores_text(heading: str, scores: Scores, target: Target) -> str:
    """Two classes lead with the ranking, since accuracy says little where one of them is rare."""
    labels = _figures(
        ("accuracy", scores.accuracy, ".1%"), ("balanced accuracy", scores.balanced_accuracy, ".1%")
    )
    ranking = _figures(("AUC", scores.auc, ".3f"), ("log loss", scores.log_loss, ".3f"))
    heading = f"{heading} ({scores.rows:,} rows):"
    if target.numeric:
        errors = (
            ("RMSE", scores.rmse, ".6g"),
            ("mean absolute error", scores.mae, ".6g"),
            ("R²", scores.r2, ".3f"),
        )
        return f"{heading} {_figures(*errors)}"
    if not scores.classes:
        return f"{heading} {ranking}"
    if len(target.classes) == 2 and ranking:
        return f"{heading} {ranking}; {_base_rate(scores, target)}\n{labels}\n{class_table(scores)}"
    return f"{heading} {', '.join(filter(None, [labels, ranking]))}\n{class_table(scores)}"


def _base_rate(scores: Scores, target: Target) -> str:
    name = target.classes[target.positive_index or 0]
    rate = scores.classes[name].rows / max(scores.rows, 1) if name in scores.classes else 0
    constant = "" if scores.log_loss is None else f" (a constant's log loss: {scores.constant_log_loss:.3f})"
    return f"base rate {share_text(rate)} {quoted(name)}{constant}"


def _figures(*figures: tuple[str, float | None, str]) -> str:
    return ", ".join(f"{name} {value:{style}}" for name, value, style in figures if value is not None)


def class_table(scores: Scores) -> str:
    """Precision and recall per class, beside the confusion matrix if that fits."""
    shown = len(scores.classes) if len(scores.classes) <= _MAX_CLASSES_IN_A_MATRIX else 0
    answered = [f"as {quoted(name)}" for name in scores.classes]
    lines = [["class", "rows", "precision", "recall", *answered[:shown]]]
    for (name, own), confusions in zip(scores.classes.items(), scores.confusion, strict=True):
        counts = (f"{count:,}" for count in confusions[:shown])
        lines.append([quoted(name), f"{own.rows:,}", percent(own.precision), percent(own.recall), *counts])
    return aligned(lines, "<" + ">" * (3 + shown))
