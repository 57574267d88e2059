"""A model as one SELECT, which adds the answers to a table's own columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from whyso.errors import InvalidInput, TooLarge, shown
from whyso.export.outputs import Outputs, input_notes, refuse_clashes
from whyso.export.sql_conditions import holds, out_of_bounds, predicate, winner
from whyso.export.sql_expressions import derived_notes, derived_stages
from whyso.export.sql_policy import PolicyStages
from whyso.export.sql_sums import card_stages, linear_stages
from whyso.export.sql_syntax import DIALECTS, Dialect, Stage, case, chain
from whyso.models.base import Model
from whyso.models.conditions import Condition
from whyso.models.linear.model import Linear
from whyso.models.policy.model import Policy
from whyso.models.rules.model import RuleList
from whyso.models.scorecard.model import Scorecard
from whyso.models.tree.model import Tree

SqlModel: TypeAlias = Tree | RuleList | Scorecard | Linear | Policy

_MAX_TERMS = 2_000_000


def sql_export(model: SqlModel, table: str, prefix: str = "", dialect: str = "sqlite") -> str:
    if _term_count(model) > _MAX_TERMS:
        raise TooLarge(
            f"As SQL, this model would pass the limit of {_MAX_TERMS:,} terms; train a smaller one."
        )
    notes = ["A missing value must be NULL, not NaN or an empty text.", *input_notes(model)]
    if isinstance(model, Tree):
        notes.append("Where a missing value stops the way to a leaf, the branches blend as they do in whyso.")
    sql = DIALECTS[dialect](model.schema.known_columns)
    if isinstance(model, Policy):
        parts = PolicyStages(_stages)
        stages, derived, refuses = parts.answers(sql, model, prefix), parts.early, parts.refuses
        notes += dict.fromkeys(parts.notes)
    else:
        derived, stages, refuses = derived_stages(sql, model.schema, prefix), _stages(sql, model, prefix), []
        notes += derived_notes(sql, model.schema)
    added = [name for stage in (*derived, *stages) for name in stage]
    refuse_clashes(added, model.schema)
    read = [model.schema.features[position] for position in (*model.used_inputs, *model.schema.formulas)]
    _refuse_alike(sql, [*(feature.name for feature in read), *added])
    if any(sql.column_name(name) != name for name in added):
        notes.append(f"An added name that {sql.title} cannot hold is shortened, and ends in a checksum.")
    if refused := chain("OR", [*filter(None, [out_of_bounds(sql, read)]), *refuses]):
        notes.append("whyso refuses a number outside its column's bounds; here the row's answers are NULL.")
        stages = [
            {name: f"CASE WHEN {refused} THEN NULL ELSE {value} END" for name, value in own.items()}
            for own in stages
        ]
    return "".join(f"-- {note}\n" for note in notes) + _query(sql, [*derived, *stages], table)


def _stages(sql: Dialect, model: Tree | RuleList | Scorecard | Linear, prefix: str) -> list[Stage]:
    if isinstance(model, Scorecard):
        return card_stages(sql, model, prefix)
    if isinstance(model, Linear):
        return linear_stages(sql, model, prefix)
    outputs = Outputs.of(model, prefix)
    if isinstance(model, Tree):
        return _tree_stages(sql, model, outputs)
    # To a rule, an `other` category is what an unlisted one is.
    features = tuple(
        replace(own, open=True) if own.unseen == "other" else own for own in model.schema.features
    )
    model = replace(model, schema=replace(model.schema, features=features))
    return _voting_stages(sql, model, outputs) if model.voting else _ordered_stages(sql, model, outputs)


def _refuse_alike(sql: Dialect, names: Sequence[str]) -> None:
    seen: dict[object, str] = {}
    for name in names:
        if (other := seen.setdefault(sql.name_key(sql.column_name(name)), name)) != name:
            raise InvalidInput(f"{sql.title} cannot tell the columns {shown(other)} and {shown(name)} apart.")


def _term_count(model: Model) -> int:
    """A rough upper bound, known before any text is built."""
    classes = len(model.schema.target.classes) or 1
    widths = [len(feature.values) + 1 for feature in model.schema.features]
    if isinstance(model, Scorecard | Linear):
        return (model.one_hot.count + classes) * classes
    if isinstance(model, Policy):
        return _term_count(model.rule_list) + sum(_term_count(held.model) for held in model.models)
    if isinstance(model, RuleList):
        tests = sum(widths[condition.feature] for rule in model.rules for condition in rule.conditions)
        return (tests + classes) * classes if model.voting else tests + model.size * classes
    assert isinstance(model, Tree)
    tests = sum(widths[model.feature[model.parent[node]]] + depth for node, depth in model.walk() if node)
    return (tests + classes) * classes


def _query(sql: Dialect, stages: Sequence[Stage], table: str) -> str:
    source, steps = ".".join(map(sql.identifier, table.split("."))), []
    *early, last = stages
    for number, stage in enumerate(early, start=1):
        steps.append(sql.step(f"whyso_{number}", _select(sql, stage, source)))
        source = f"whyso_{number}"
    return "WITH " + ", ".join(steps) + f"\n{_select(sql, last, source)};"


def _select(sql: Dialect, stage: Stage, source: str) -> str:
    columns = "".join(
        f",\n  {value} AS {sql.identifier(sql.column_name(name))}" for name, value in stage.items()
    )
    return f"SELECT t.*{columns}\nFROM {source} AS t"


def _ordered_stages(sql: Dialect, model: RuleList, outputs: Outputs) -> list[Stage]:
    *rules, default = model.rules
    ids = [sql.text(rule.id) for rule in rules]
    tests = (holds(sql, rule.conditions, model.schema) for rule in rules)
    decider = case(zip(tests, ids, strict=True), sql.text(default.id))

    def per_rule(values: list[str]) -> str:
        return case(zip(ids, values, strict=False), values[-1], sql.exact(sql.column(outputs.decided_by)))

    labels = [sql.text(model.schema.target.classes[rule.label]) for rule in model.rules]
    answers = {outputs.prediction: per_rule(labels)}
    shares = zip(*(rule.probabilities or () for rule in model.rules), strict=True)
    for name, values in zip(outputs.probabilities, shares, strict=True):
        answers[name] = per_rule(list(map(sql.double, values)))
    return [{outputs.decided_by: decider}, answers]


def _voting_stages(sql: Dialect, model: RuleList, outputs: Outputs) -> list[Stage]:
    tests = [holds(sql, rule.conditions, model.schema) for rule in model.rules[:-1]]
    totals = {}
    for name, (*votes, default) in zip(outputs.votes, model.votes.T.tolist(), strict=True):
        cast = [(test, vote) for test, vote in zip(tests, votes, strict=True) if vote]
        if default:
            cast.append((f"({chain('OR', tests) or '1 = 0'}) IS NOT TRUE", default))
        terms = [f"CASE WHEN {test} THEN {sql.double(vote)} ELSE 0 END" for test, vote in cast]
        totals[name] = chain("\n    +", terms) or sql.double(0)
    scores = list(map(sql.column, outputs.votes))
    shares = (f"{score} / ({chain('+', scores)})" for score in scores)
    answers = {outputs.prediction: winner(sql, scores, model.schema.target)}
    return [totals, answers | dict(zip(outputs.probabilities, shares, strict=False))]


def _tree_stages(sql: Dialect, tree: Tree, outputs: Outputs) -> list[Stage]:
    leaves = {node: sql.text(leaf_id) for node, leaf_id in tree.leaf_ids.items()}
    ways = ((holds(sql, tree.conditions(node), tree.schema), leaves[node]) for node in leaves)
    decided = {outputs.decided_by: case(ways, "NULL")}
    blend = _Blend(sql, tree)
    values = {}
    for name, own in zip(outputs.probabilities or [outputs.prediction], tree.values.T.tolist(), strict=True):
        at_leaves = ((leaves[node], sql.double(own[node])) for node in leaves)
        values[name] = case(at_leaves, blend.below(0, own), sql.column(outputs.decided_by))
    if tree.schema.target.numeric:
        return [decided, values]
    return [
        decided,
        values,
        {outputs.prediction: winner(sql, list(map(sql.column, values)), tree.schema.target)},
    ]


class _Blend:
    """The leaves' values, each times the part of a record that reaches it."""

    def __init__(self, sql: Dialect, tree: Tree) -> None:
        self._sql, self._tree = sql, tree
        self._weights = {node: self._weight(node) for node in range(1, len(tree.feature))}

    def _weight(self, node: int) -> str:
        sql, branch, schema = self._sql, self._tree.branch(node), self._tree.schema
        known = predicate(sql, Condition(branch.feature, "is not missing"), schema)
        share = sql.double(self._tree.share.item(node))
        return f"CASE WHEN {predicate(sql, branch, schema)} THEN 1 WHEN {known} THEN 0 ELSE {share} END"

    def below(self, node: int, values: Sequence[float]) -> str:
        """Only the smaller branches nest, so the brackets stay shallow enough for SQLite's parser."""
        terms: list[str] = []
        way: list[str] = []
        while children := self._tree.children(node):
            *smaller, node = sorted(children, key=self._tree.leaf_counts.__getitem__)
            for child in smaller:
                terms.append(chain("*", [*way, self._weights[child], self.below(child, values)]))
            way.append(self._weights[node])
        terms.append(chain("*", [*way, self._sql.double(values[node])]))
        return terms[0] if len(terms) == 1 else "(" + chain("\n      +", terms) + ")"
