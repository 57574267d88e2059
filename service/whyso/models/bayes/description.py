"""Naive Bayes as a table: how likely each value is within each class."""

from collections.abc import Iterator
from itertools import pairwise

from whyso.models.bayes.model import Bayes
from whyso.models.figures import FeatureFigures, Figures, category_labels
from whyso.schema import number_text
from whyso.text import quoted


def _by_feature(model: Bayes) -> Iterator[FeatureFigures]:
    """P(value | class) for each category or bin; for a normal density, its mean and deviation."""
    normals = zip(model.means.tolist(), model.deviations.tolist(), strict=True)
    for place, feature in enumerate(model.one_hot.features):
        if model.normal[place]:
            yield FeatureFigures(feature.title, "normal", ["mean", "standard deviation"], list(next(normals)))
            continue
        start, width = model.starts[place], model.widths[place]
        edges = model.edges[place, : width - 1].tolist()
        labels = _bin_labels(edges) if feature.numeric else category_labels(feature)
        kind = "bins" if feature.numeric else "categories"
        yield FeatureFigures(feature.title, kind, labels, model.likelihoods[start : start + width].tolist())


def likelihoods(model: Bayes) -> Figures:
    note = (
        "Multiply each class's prior by each known value's likelihood.\n"
        f"{_from_products(model)}\n{model.schema.target.decision_rule}"
    )
    features = list(_by_feature(model))
    return Figures("Likelihoods", note, "prior", model.priors.tolist(), features, signed=False)


def _from_products(model: Bayes) -> str:
    if not model.offsets and model.temperature == 1:
        return "The probabilities are these products, scaled to add up to 1."
    pairs = zip(model.schema.target.classes, model.offsets, strict=False)
    offsets = ", ".join(f"{quoted(label)} {number_text(offset)}" for label, offset in pairs)
    return (
        f"A class's score is the natural log of its product, plus its offset: {offsets or 0}.\n"
        f"The probabilities are the softmax of the scores divided by {number_text(model.temperature)}."
    )


def describe(model: Bayes) -> str:
    return "Naive Bayes. " + likelihoods(model).text(model.schema.target.classes, ".4g")


def _bin_labels(edges: list[float]) -> list[str]:
    texts = list(map(number_text, edges))
    return [f"<= {texts[0]}", *(f"> {low}, <= {high}" for low, high in pairwise(texts)), f"> {texts[-1]}"]
