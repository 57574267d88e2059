"""Scores as text."""

from whyso.store.card import Card, Scores
from whyso.text import aligned, quoted

_MAX_CLASSES_IN_A_MATRIX = 30
_HEADINGS = {"test": "On the test file", "fidelity": "Agreement with the imitated model, on held-out rows"}


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def card_scores_text(card: Card) -> str:
    return "\n\n".join(
        scores_text(_HEADINGS.get(method, f"Cross-validated, {scores.folds} folds"), scores)
        for method, scores in card.scores.items()
    )


def scores_text(heading: str, scores: Scores) -> str:
    figures = (
        ("accuracy", scores.accuracy, ".1%"),
        ("balanced accuracy", scores.balanced_accuracy, ".1%"),
        ("AUC", scores.auc, ".3f"),
        ("log loss", scores.log_loss, ".3f"),
        ("RMSE", scores.rmse, ".6g"),
        ("mean absolute error", scores.mae, ".6g"),
        ("R²", scores.r2, ".3f"),
    )
    summary = ", ".join(f"{name} {value:{style}}" for name, value, style in figures if value is not None)
    headline = f"{heading} ({scores.rows:,} rows): {summary}"
    return f"{headline}\n{_class_table(scores)}" if scores.classes else headline


def _class_table(scores: Scores) -> str:
    """Precision and recall per class, beside the confusion matrix if that fits."""
    shown = len(scores.classes) if len(scores.classes) <= _MAX_CLASSES_IN_A_MATRIX else 0
    answered = [f"as {quoted(name)}" for name in scores.classes]
    lines = [["class", "rows", "precision", "recall", *answered[:shown]]]
    for (name, own), confusions in zip(scores.classes.items(), scores.confusion, strict=True):
        counts = (f"{count:,}" for count in confusions[:shown])
        lines.append([quoted(name), f"{own.rows:,}", percent(own.precision), percent(own.recall), *counts])
    return aligned(lines, "<" + ">" * (3 + shown))
