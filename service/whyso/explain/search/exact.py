"""Which models can be searched exactly. A search is prepared once, and lives as long as its model."""

from typing import TypeGuard
from weakref import WeakKeyDictionary

from whyso.explain.search.base import Prover, Search
from whyso.explain.search.rules import RuleSearch
from whyso.explain.search.tree import TreeSearch
from whyso.explain.search.votes import VoteSearch
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree

# A search must not refer to its model, or neither would ever be freed.
_provers: WeakKeyDictionary[Model, Prover] = WeakKeyDictionary()
_vote_searches: WeakKeyDictionary[Model, Search] = WeakKeyDictionary()


def has_prover(model: Model) -> TypeGuard[Tree | RuleList]:
    return isinstance(model, Tree) or (isinstance(model, RuleList) and not model.voting)


def prover_of(model: Tree | RuleList) -> Prover:
    if model not in _provers:
        _provers[model] = TreeSearch(model) if isinstance(model, Tree) else RuleSearch(model)
    return _provers[model]


def search_of(model: Model) -> Search | None:
    if has_prover(model):
        return prover_of(model)
    if isinstance(model, RuleList) and model not in _vote_searches:
        _vote_searches[model] = VoteSearch(model)
    return _vote_searches.get(model)
