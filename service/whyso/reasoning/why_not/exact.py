"""Which models can be searched exactly. A search is prepared once, and lives as long as its model."""

from typing import TypeGuard
from weakref import WeakKeyDictionary

from whyso.families.base import Family
from whyso.families.rules import RuleList
from whyso.families.tree import Tree
from whyso.reasoning.why_not.rule_search import RuleSearch
from whyso.reasoning.why_not.search import Search
from whyso.reasoning.why_not.tree_search import TreeSearch

# A search must not refer to its model, or neither would ever be freed.
_prepared: WeakKeyDictionary[Family, Search] = WeakKeyDictionary()


def is_searchable(family: Family) -> TypeGuard[Tree | RuleList]:
    return isinstance(family, Tree) or (isinstance(family, RuleList) and not family.voting)


def search_of(model: Tree | RuleList) -> Search:
    if model not in _prepared:
        _prepared[model] = TreeSearch(model) if isinstance(model, Tree) else RuleSearch(model)
    return _prepared[model]
