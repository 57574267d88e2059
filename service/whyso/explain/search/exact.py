"""Which models can be searched exactly. A search is prepared once, and lives as long as its model."""

from typing import TypeGuard
from weakref import WeakKeyDictionary

from whyso.explain.search.base import Search
from whyso.explain.search.rules import RuleSearch
from whyso.explain.search.tree import TreeSearch
from whyso.explain.search.votes import VoteSearch
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree

# A search must not refer to its model, or neither would ever be freed.
_searches: WeakKeyDictionary[Model, Search] = WeakKeyDictionary()


def has_prover(model: Model) -> TypeGuard[Tree | RuleList]:
    return isinstance(model, Tree) or (isinstance(model, RuleList) and not model.voting)


def search_of(model: Model) -> Search | None:
    if model not in _searches and isinstance(model, Tree):
        _searches[model] = TreeSearch(model)
    elif model not in _searches and isinstance(model, RuleList):
        _searches[model] = VoteSearch(model) if model.voting else RuleSearch(model)
    return _searches.get(model)
