"""Stored rows describe how they vote and how each column is measured. Their values stay hidden by default."""

import math
from collections.abc import Iterator

from whyso.models.conditions import value_text
from whyso.models.neighbors.index import LARGEST_NUMBER
from whyso.models.neighbors.model import Neighbors
from whyso.schema import number_text
from whyso.text import aligned, counted, quoted

_MAX_ROWS_SHOWN = 20


def describe(model: Neighbors) -> str:
    return f"{overview(model)}\n\n{_rows(model)}" if model.reveal_examples else overview(model)


def overview(model: Neighbors) -> str:
    """The description without any training row."""
    parts = [_summary(model)]
    if model.method != "rote" and model.columns:
        parts.append(aligned([("column", "compared by"), *_measures(model)], "<<"))
    told = "show the values of those that vote" if model.reveal_examples else "name them by number only"
    return "\n\n".join([*parts, f"The file holds the training rows; answers {told}."])


def _summary(model: Neighbors) -> str:
    rows = counted(model.size, "training row")
    if model.method == "rote":
        return (
            f"Of {rows}, those that equal the record vote. If none does, the class shares in training decide."
        )
    if model.method == "pebls":
        unreliable = int((model.penalties > 1).sum())
        return (
            f"The nearest of {rows} answers, with any that tie. A row's distance is the sum of the squared\n"
            f"differences below, times its weight, which is above 1 for {counted(unreliable, 'row')} "
            "that misled in training."
        )
    vote = "1 each" if model.weighting == "uniform" else "1/d² each; exact matches decide alone"
    return (
        f"Of {rows}, the nearest {model.k} and any that tie with the last vote, {vote}.\n"
        "The distance d is Euclidean, over the differences below."
    )


def _measures(model: Neighbors) -> Iterator[tuple[str, str]]:
    numbers = _bins(model) if model.method == "pebls" else _scales(model)
    categories = "0 if equal, else 1" if model.metric.overlap else "the class shares of its categories"
    for feature in model.features:
        yield quoted(feature.title), next(numbers) if feature.numeric else categories


def _bins(model: Neighbors) -> Iterator[str]:
    for edges in model.edges.tolist():
        cuts = ", ".join(number_text(edge) for edge in edges if edge < LARGEST_NUMBER)
        yield f"the class shares of its bins, cut at {cuts}" if cuts else "whether it is missing"


def _scales(model: Neighbors) -> Iterator[str]:
    for fill, divisor, gap in zip(model.fills, model.divisors, model.gaps, strict=True):
        if model.scale == "unit":
            step = "difference, once the record's numbers are brought to length 1"
        else:
            step = "difference" if divisor == 1 else f"difference / {divisor:.6g}"
        yield f"{step}; missing counts as {number_text(fill)}" + (f", set {gap:.3g} apart" if gap else "")


def _rows(model: Neighbors) -> str:
    target = model.schema.target
    lines = [["row", *(quoted(feature.title) for feature in model.features), quoted(target.name or "class")]]
    for row, values in enumerate(model.rows[:_MAX_ROWS_SHOWN].tolist()):
        cells = (
            "?" if math.isnan(value) else value_text(feature, value)
            for feature, value in zip(model.features, values, strict=True)
        )
        lines.append([str(row), *cells, quoted(target.classes[model.labels[row]])])
    hidden = model.size - _MAX_ROWS_SHOWN
    table = aligned(lines, ">" + "<" * (len(model.columns) + 1))
    return f"{table}\nand {counted(hidden, 'more row')}" if hidden > 0 else table
