"""Which models can be searched exactly. A search is prepared once, and lives as long as its model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

from whyso.explain.search.base import Search
from whyso.explain.search.rules import RuleSearch
from whyso.explain.search.sums import SumSearch
from whyso.explain.search.terms import terms_of
from whyso.explain.search.tree import TreeSearch
from whyso.explain.search.votes import VoteSearch
from whyso.models.additive.model import AdditiveModel
from whyso.models.base import Model
from whyso.models.policy.model import Policy
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.schema import OTHER

# A search must not refer to its model, or neither would ever be freed.
_searches: WeakKeyDictionary[Model, Search] = WeakKeyDictionary()
_sum_searches: WeakKeyDictionary[Model, SumSearch | None] = WeakKeyDictionary()
# Copies of a rule list, by which of its features are opened to any category.
_opened: WeakKeyDictionary[Model, dict[tuple[bool, ...], RuleList]] = WeakKeyDictionary()
_MAX_OPENED = 16

_Model = TypeVar("_Model", bound=Model)


def with_other_categories(model: _Model, values: Sequence[float]) -> tuple[_Model, Sequence[float]]:
    """A model and a record with the same answers, whose search needs to know nothing of `OTHER`."""
    if OTHER not in values or not isinstance(model, Tree | RuleList):
        return model, values
    if isinstance(model, Tree):
        return model, [math.nan if value == OTHER else value for value in values]
    pairs = list(zip(model.schema.features, values, strict=True))
    opened, key = _opened.setdefault(model, {}), tuple(value == OTHER for value in values)
    if (same := opened.get(key)) is None:
        if len(opened) >= _MAX_OPENED:
            opened.clear()
        features = tuple(replace(own, open=True) if value == OTHER else own for own, value in pairs)
        same = opened[key] = replace(model, schema=replace(model.schema, features=features))
    return cast(_Model, same), [len(own.values) if value == OTHER else value for own, value in pairs]


def has_prover(model: Model) -> bool:
    """Whether it has sufficient reasons."""
    if isinstance(model, RuleList):
        return not model.voting
    return isinstance(model, Tree | Policy) or sum_search_of(model) is not None


def usual_steps(model: Tree | RuleList) -> int:
    """Of one search for a complete record."""
    return 200 + model.size * (4 if isinstance(model, Tree) else 20 + model.size // 4)


def search_of(model: Model) -> Search | None:
    if model not in _searches and isinstance(model, Tree):
        _searches[model] = TreeSearch(model)
    elif model not in _searches and isinstance(model, RuleList):
        _searches[model] = VoteSearch(model) if model.voting else RuleSearch(model)
    return _searches.get(model)


def sum_search_of(model: Model) -> SumSearch | None:
    if model not in _sum_searches and isinstance(model, AdditiveModel):
        terms = terms_of(model)
        _sum_searches[model] = None if terms is None else SumSearch(model, terms)
    return _sum_searches.get(model)
