"""Which models can be searched exactly. A search is prepared once, and lives as long as its model."""

from typing import TypeGuard
from weakref import WeakKeyDictionary

from whyso.explain.search.base import Prover, Search
from whyso.explain.search.rules import RuleSearch
from whyso.explain.search.tree import TreeSearch
from whyso.explain.search.votes import VoteSearch
from whyso.models.base import Family
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree

# A search must not refer to its model, or neither would ever be freed.
_provers: WeakKeyDictionary[Family, Prover] = WeakKeyDictionary()
_vote_searches: WeakKeyDictionary[Family, Search] = WeakKeyDictionary()


def has_prover(family: Family) -> TypeGuard[Tree | RuleList]:
    return isinstance(family, Tree) or (isinstance(family, RuleList) and not family.voting)


def prover_of(model: Tree | RuleList) -> Prover:
    if model not in _provers:
        _provers[model] = TreeSearch(model) if isinstance(model, Tree) else RuleSearch(model)
    return _provers[model]


def search_of(family: Family) -> Search | None:
    if has_prover(family):
        return prover_of(family)
    if isinstance(family, RuleList) and family not in _vote_searches:
        _vote_searches[family] = VoteSearch(family)
    return _vote_searches.get(family)
