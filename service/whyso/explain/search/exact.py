"""Which models can be searched exactly. A search is prepared once, and lives as long as its model."""

from weakref import WeakKeyDictionary

from whyso.explain.search.base import Search
from whyso.explain.search.rules import RuleSearch
from whyso.explain.search.sums import SumSearch
from whyso.explain.search.terms import terms_of
from whyso.explain.search.tree import TreeSearch
from whyso.explain.search.votes import VoteSearch
from whyso.models.additive.model import AdditiveModel
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree

# A search must not refer to its model, or neither would ever be freed.
_searches: WeakKeyDictionary[Model, Search] = WeakKeyDictionary()
_sum_searches: WeakKeyDictionary[Model, SumSearch | None] = WeakKeyDictionary()


def has_prover(model: Model) -> bool:
    """Whether it has sufficient reasons."""
    if isinstance(model, RuleList):
        return not model.voting
    return isinstance(model, Tree) or sum_search_of(model) is not None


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
