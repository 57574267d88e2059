"""Which models can be searched exactly. A search is prepared once, and lives as long as its model."""

from typing import TypeGuard
from weakref import WeakKeyDictionary

from whyso.families.base import Family
from whyso.families.rules import RuleList
from whyso.families.tree import Tree
from whyso.reasoning.why_not.rule_search import RuleSearch
from whyso.reasoning.why_not.search import Prover, Search
from whyso.reasoning.why_not.tree_search import TreeSearch
from whyso.reasoning.why_not.vote_search import VoteSearch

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
