"""A tree as the nested nodes that a page draws. The branches that most rows take come first."""

import heapq
from dataclasses import dataclass, field

from whyso.models.conditions import condition_text
from whyso.models.tree.model import Tree
from whyso.text import quoted

_MAX_NODES = 3000
_MAX_NODES_UNFOLDED = 25
_DEEPEST = 60  # Browsers flatten elements that nest some 500 deep.


@dataclass
class Node:
    """A split has a `feature`, and no `children` if the drawing ends there. A leaf has an `id`.

    The leaves under a node are numbered in a row, from `first_leaf`.
    """

    test: str
    feature: str | None
    id: str | None
    outcome: float
    values: list[float]
    rows: float
    leaves: int
    first_leaf: int = 1
    unfolded: bool = False
    children: list["Node"] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        """Whether the drawing goes down to every leaf."""
        return all(child.is_complete for child in self.children) if self.children else self.id is not None

    @property
    def is_unfolded(self) -> bool:
        """Whether all that is drawn starts in sight."""
        return all(self.unfolded and child.is_unfolded for child in self.children)


def drawing(tree: Tree) -> Node:
    root, count = _node(tree, 0), 1
    heaviest = [(0.0, 0, 0, root)]
    while heaviest:
        _, place, depth, node = heapq.heappop(heaviest)
        children = tree.children(place)
        if depth == _DEEPEST or count + len(children) > _MAX_NODES:
            continue
        count += len(children)
        node.unfolded = not place or count <= _MAX_NODES_UNFOLDED
        node.children = [_node(tree, child) for child in children]
        first_leaf = node.first_leaf
        for child, drawn in zip(children, node.children, strict=True):
            drawn.first_leaf, first_leaf = first_leaf, first_leaf + drawn.leaves
            heapq.heappush(heaviest, (-drawn.rows, child, depth + 1, drawn))
    return root


def _node(tree: Tree, place: int) -> Node:
    return Node(
        test=_test(tree, place) if place else "",
        feature=tree.schema.features[tree.feature.item(place)].title if tree.children(place) else None,
        id=tree.leaf_ids.get(place),
        outcome=tree.outcomes[0].item(place),
        values=tree.values[place].tolist(),
        rows=tree.rows.item(place),
        leaves=tree.leaf_counts[place],
    )


def _test(tree: Tree, place: int) -> str:
    """The branch's condition without its feature, which the node above names."""
    branch = tree.branch(place)
    name = quoted(tree.schema.features[branch.feature].title)
    return condition_text(branch, tree.schema).removeprefix(f"{name} ")
