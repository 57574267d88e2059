"""A tree as an outline: one branch a line, under the branch that leads to it."""

from whyso.models.conditions import condition_text
from whyso.models.tree.model import Tree
from whyso.text import counted

_INDENT = "|   "


def describe(model: Tree) -> str:
    if model.size == 1:
        return f"always {_leaf(model, 0)}"
    return "\n".join(_INDENT * (depth - 1) + _branch(model, node) for node, depth in model.walk() if node)


def _branch(tree: Tree, node: int) -> str:
    test = condition_text(tree.branch(node), tree.schema)
    return test if tree.children(node) else f"{test}: {_leaf(tree, node)}"


def _leaf(tree: Tree, node: int) -> str:
    prediction = tree.outcomes[0].item(node)
    facts = [tree.leaf_ids[node], counted(tree.rows.item(node), "row")]
    if not tree.schema.target.numeric:
        facts.append(f"probability {tree.values.item(node, prediction):.1%}")
    return f"{tree.outcome_text(prediction)}  ({', '.join(facts)})"
