"""A model as one SELECT, which adds the answers to a table's own columns."""

from collections.abc import Sequence
from typing import TypeAlias

from whyso.errors import InvalidInput, TooLarge, shown
from whyso.export.outputs import Outputs, input_notes, refuse_clashes
from whyso.export.sql_sums import card_stages, linear_stages
from whyso.export.sql_syntax import (
    Stage,
    case,
    chain,
    column,
    double,
    holds,
    identifier,
    out_of_bounds,
    predicate,
    text,
    winner,
)
from whyso.models.conditions import Condition
from whyso.models.linear.model import Linear
from whyso.models.rules.model import RuleList
from whyso.models.scorecard.model import Scorecard
from whyso.models.tree.model import Tree

SqlModel: TypeAlias = Tree | RuleList | Scorecard | Linear

_MAX_TERMS = 2_000_000


def sql_export(model: SqlModel, table: str, prefix: str = "") -> str:
    if _term_count(model) > _MAX_TERMS:
        raise TooLarge(
            f"As SQL, this model would pass the limit of {_MAX_TERMS:,} terms; train a smaller one."
        )
    notes = ["A missing value must be NULL, not NaN or an empty text.", *input_notes(model)]
    if isinstance(model, Tree):
        notes.append("Where a missing value stops the way to a leaf, the branches blend as they do in whyso.")
    stages = _stages(model, prefix)
    added = [name for stage in stages for name in stage]
    refuse_clashes(added, model.schema)
    _refuse_alike([*(model.schema.features[position].name for position in model.used), *added])
    if refused := out_of_bounds(model.schema.features[position] for position in model.used):
        notes.append("whyso refuses a number outside its column's bounds; here the row's answers are NULL.")
        stages = [
            {name: f"CASE WHEN {refused} THEN NULL ELSE {sql} END" for name, sql in own.items()}
            for own in stages
        ]
    return "".join(f"-- {note}\n" for note in notes) + _query(stages, table)


def _stages(model: SqlModel, prefix: str) -> list[Stage]:
    if isinstance(model, Scorecard):
        return card_stages(model, prefix)
    if isinstance(model, Linear):
        return linear_stages(model, prefix)
    outputs = Outputs.of(model, prefix)
    if isinstance(model, Tree):
        return _tree_stages(model, outputs)
    return _voting_stages(model, outputs) if model.voting else _ordered_stages(model, outputs)


def _refuse_alike(names: Sequence[str]) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        if (other := seen.setdefault(name.encode().lower(), name)) != name:
            raise InvalidInput(f"SQL cannot tell the columns {shown(other)} and {shown(name)} apart.")


def _term_count(model: SqlModel) -> int:
    """A rough upper bound, known before any text is built."""
    classes = len(model.schema.target.classes) or 1
    widths = [len(feature.values) + 1 for feature in model.schema.features]
    if isinstance(model, Scorecard | Linear):
        return (model.one_hot.count + classes) * classes
    if isinstance(model, RuleList):
        tests = sum(widths[condition.feature] for rule in model.rules for condition in rule.conditions)
        return (tests + classes) * classes if model.voting else tests + model.size * classes
    tests = sum(widths[model.feature[model.parent[node]]] + depth for node, depth in model.walk() if node)
    return (tests + classes) * classes


def _query(stages: Sequence[Stage], table: str) -> str:
    source, steps = ".".join(map(identifier, table.split("."))), []
    *early, last = stages
    for number, stage in enumerate(early, start=1):
        # Unless it is materialized, SQLite computes a column again wherever it is named.
        steps.append(f"whyso_{number} AS MATERIALIZED (\n{_select(stage, source)}\n)")
        source = f"whyso_{number}"
    return "WITH " + ", ".join(steps) + f"\n{_select(last, source)};"


def _select(stage: Stage, source: str) -> str:
    columns = "".join(f",\n  {expression} AS {identifier(name)}" for name, expression in stage.items())
    return f"SELECT t.*{columns}\nFROM {source} AS t"


def _ordered_stages(model: RuleList, outputs: Outputs) -> list[Stage]:
    *rules, default = model.rules
    ids = [text(rule.id) for rule in rules]
    tests = (holds(rule.conditions, model.schema) for rule in rules)
    decider = case(zip(tests, ids, strict=True), text(default.id))

    def per_rule(values: list[str]) -> str:
        return case(zip(ids, values, strict=False), values[-1], column(outputs.decided_by))

    labels = [text(model.schema.target.classes[rule.label]) for rule in model.rules]
    answers = {outputs.prediction: per_rule(labels)}
    shares = zip(*(rule.probabilities or () for rule in model.rules), strict=True)
    for name, values in zip(outputs.probabilities, shares, strict=True):
        answers[name] = per_rule(list(map(double, values)))
    return [{outputs.decided_by: decider}, answers]


def _voting_stages(model: RuleList, outputs: Outputs) -> list[Stage]:
    tests = [holds(rule.conditions, model.schema) for rule in model.rules[:-1]]
    totals = {}
    for name, (*votes, default) in zip(outputs.votes, model.votes.T.tolist(), strict=True):
        cast = [(test, vote) for test, vote in zip(tests, votes, strict=True) if vote]
        if default:
            cast.append((f"({chain('OR', tests) or '1 = 0'}) IS NOT TRUE", default))
        terms = [f"CASE WHEN {test} THEN {double(vote)} ELSE 0 END" for test, vote in cast]
        totals[name] = chain("\n    +", terms) or "0e0"
    scores = list(map(column, outputs.votes))
    shares = (f"{score} / ({chain('+', scores)})" for score in scores)
    answers = {outputs.prediction: winner(scores, model.schema.target)}
    return [totals, answers | dict(zip(outputs.probabilities, shares, strict=False))]


def _tree_stages(tree: Tree, outputs: Outputs) -> list[Stage]:
    leaves = {node: text(leaf_id) for node, leaf_id in tree.leaf_ids.items()}
    ways = ((holds(tree.conditions(node), tree.schema), leaves[node]) for node in leaves)
    decided = {outputs.decided_by: case(ways, "NULL")}
    blend = _Blend(tree)
    values = {}
    for name, own in zip(outputs.probabilities or [outputs.prediction], tree.values.T.tolist(), strict=True):
        at_leaves = ((leaves[node], double(own[node])) for node in leaves)
        values[name] = case(at_leaves, blend.below(0, own), column(outputs.decided_by))
    if tree.schema.target.numeric:
        return [decided, values]
    return [decided, values, {outputs.prediction: winner(list(map(column, values)), tree.schema.target)}]


class _Blend:
    """The leaves' values, each times the part of a record that reaches it."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._weights = {node: self._weight(node) for node in range(1, len(tree.feature))}

    def _weight(self, node: int) -> str:
        branch, schema = self._tree.branch(node), self._tree.schema
        known = predicate(Condition(branch.feature, "is not missing"), schema)
        share = double(self._tree.share.item(node))
        return f"CASE WHEN {predicate(branch, schema)} THEN 1 WHEN {known} THEN 0 ELSE {share} END"

    def below(self, node: int, values: Sequence[float]) -> str:
        """Only the smaller branches nest, so the brackets stay shallow enough for SQLite's parser."""
        terms: list[str] = []
        way: list[str] = []
        while children := self._tree.children(node):
            *smaller, node = sorted(children, key=self._tree.leaf_counts.__getitem__)
            for child in smaller:
                terms.append(chain("*", [*way, self._weights[child], self.below(child, values)]))
            way.append(self._weights[node])
        terms.append(chain("*", [*way, double(values[node])]))
        return terms[0] if len(terms) == 1 else "(" + chain("\n      +", terms) + ")"
