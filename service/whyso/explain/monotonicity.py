"""Checks a spec's `monotone` on a model that no learner fitted under it: an import, or written rules."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, product

import numpy as np

from whyso.errors import InvalidInput, shown
from whyso.models.base import Model
from whyso.models.ensemble.model import Ensemble
from whyso.models.linear.model import Linear
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.rulelang.axes import members
from whyso.rulelang.regions import Box, Budget, OutOfBudget, Space, uncovered_part, within
from whyso.schema import Floats

_STEPS_PER_FEATURE = 2_000_000


def check_monotone(model: Model) -> None:
    """Refuses the model unless it is proved to be monotone wherever its schema says so."""
    target = model.schema.target
    for position in model.used:
        feature = model.schema.features[position]
        if feature.monotone and not _proved(model, position, 1 if feature.monotone == "increasing" else -1):
            raise InvalidInput(
                f'The spec says monotone = "{feature.monotone}" for {shown(feature.name)}, but this model '
                f"does not guarantee that of the probability of {shown(target.positive)}."
            )


def _proved(model: Model, position: int, sign: int) -> bool:
    """Whether `sign` times the positive class's probability never falls as the feature rises."""
    positive = model.schema.target.positive_index
    assert positive is not None
    if isinstance(model, Linear):
        slopes = model.weights[model.one_hot.starts[model.features.index(position)]]
        return bool(sign * (slopes[positive] - slopes[1 - positive]) >= 0)
    if isinstance(model, Tree):
        return _splits_in_order(model, position, sign * model.values[:, positive])
    if isinstance(model, Ensemble):
        return _trees_in_order(model, position, sign * (np.eye(2)[positive] - np.eye(2)[1 - positive]))
    if isinstance(model, RuleList) and not model.voting:
        risks = [r.probabilities[positive] if r.probabilities else r.label == positive for r in model.rules]
        with suppress(OutOfBudget):
            return not any(_falls(model, position, [sign * risk for risk in risks]))
    return False


def _splits_in_order(tree: Tree, position: int, risks: Floats) -> bool:
    """At each split on the feature, no leaf below the cut outranks one above. Blends then keep the order."""
    lowest, highest = risks.copy(), risks.copy()
    for node in reversed(range(len(risks))):
        if children := list(tree.children(node)):
            if tree.feature[node] == position and highest[children[0]] > lowest[children[1]]:
                return False
            lowest[node], highest[node] = lowest[children].min(), highest[children].max()
    return True


def _trees_in_order(model: Ensemble, position: int, signs: Floats) -> bool:
    """The same of every tree in an ensemble, as the libraries' monotone constraints ensure."""
    forest = model.forest
    risks = (forest.node_values * signs[forest.classes[forest.trees]].T).sum(axis=0)
    lowest, highest = forest.upward(np.minimum, risks.copy()), forest.upward(np.maximum, risks)
    own = model.column_features[forest.columns] == position
    banded = model.bands.size and model.bands[forest.tests[forest.splits[own]]].any()
    lefts = forest.first_children[own]
    return not banded and bool((highest[lefts] <= lowest[lefts + 1]).all())


def _falls(model: RuleList, position: int, risks: list[float]) -> Iterator[bool]:
    """For each step up the feature, whether a record passes from some rule to one with a lower risk."""
    space, budget = Space.of_rules(model), Budget(_STEPS_PER_FEATURE)
    everything, boxes = space.everything(nulls=True), [space.box(rule.conditions) for rule in model.rules]

    def rules_at(cell: int) -> list[tuple[Box, float]]:
        """The list as it reads once the feature is known to lie in the cell."""
        budget.spend(len(boxes))
        possible = (
            (box, risk) for box, risk in zip(boxes, risks, strict=True) if box.get(position, -1) >> cell & 1
        )
        return [({at: box[at] for at in box if at != position}, risk) for box, risk in possible]

    for below, above in pairwise(map(rules_at, members(space.axes[position].known))):
        budget.spend(len(below) * len(above))
        for (i, (first, before)), (j, (second, after)) in product(enumerate(below), enumerate(above)):
            region = within(everything, first) if after < before else None
            if region := region and within(region, second):
                yield uncovered_part(region, [box for box, _ in below[:i] + above[:j]], budget) is not None
