"""A tree or a rule list in the rule language."""

from dataclasses import replace

from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.models.tree.model import Tree
from whyso.rulelang.printer import commented, rules_text
from whyso.schema import Target, number_text


def rules_export(model: Tree | RuleList) -> str:
    notes = []
    if isinstance(model, Tree):
        notes += [
            "One rule for each leaf of a tree. They give the tree's answer on every complete record.",
            "Where the tree would meet a missing value and blend its branches, ELSE answers instead.",
        ]
    if any(feature.bounds_text for feature in model.encoder.features):
        notes.append(
            "To refuse numbers outside their bounds, as the model does, compile these with its spec."
        )
    if model.schema.target.numeric:
        notes.append("Rules have only classes: once compiled, these give each leaf's number as text.")
    return "\n".join(
        [*map(commented, notes), rules_text(rules_of(model) if isinstance(model, Tree) else model)]
    )


def rules_of(tree: Tree) -> RuleList:
    """Agrees with the tree, in answer and reason, wherever the tree meets no missing value.

    Elsewhere no rule holds, and the default gives the root's answer. A rule list has only classes, so the
    numbers of a regression tree become classes.
    """
    nodes = {node: identifier for node, identifier in tree.leaf_ids.items() if node} | {0: DEFAULT_ID}
    if not tree.schema.target.numeric:
        rules = (
            replace(
                _rule(tree, node, identifier, tree.outcomes[0].item(node)),
                probabilities=tuple(tree.values[node].tolist()),
            )
            for node, identifier in nodes.items()
        )
        return RuleList(tree.schema, tuple(rules))
    texts = {node: number_text(tree.values.item(node, 0)) for node in nodes}
    labels = {text: label for label, text in enumerate(sorted(set(texts.values())))}
    target = Target(tree.schema.target.name, tuple(labels), (0.0,) * len(labels))
    rules = (_rule(tree, node, identifier, labels[texts[node]]) for node, identifier in nodes.items())
    return RuleList(replace(tree.schema, target=target), tuple(rules))


def _rule(tree: Tree, node: int, identifier: str, label: int) -> Rule:
    rows, all_rows = tree.rows.item(node), tree.rows.item(0)
    return Rule(identifier, tree.conditions(node), label, min(rows / all_rows, 1) if all_rows else None)
