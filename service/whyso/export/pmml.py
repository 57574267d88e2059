"""A tree or a rule list as a PMML 4.4 document.

Evaluators disagree on PMML's own ways to blend branches and to add up votes, so both are spelled out as
arithmetic: derived fields say how much of a record reaches each leaf or rule, and a regression adds them up.
"""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from whyso.errors import TooLarge
from whyso.export.outputs import Outputs, input_notes
from whyso.export.pmml_document import NUMBER, TEXT, document, free_name, mining_schema, two_sides
from whyso.export.pmml_syntax import apply, constant, element, indicator, predicate, reference
from whyso.models.conditions import Condition
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.schema import Feature, Floats
from whyso.schema.target import TIE_TOLERANCE

_DEEPEST_TREE = 200
_MAX_TERMS = 1_000_000


def pmml_export(model: Tree | RuleList, prefix: str = "") -> str:
    if model.size * len(model.schema.target.classes) > _MAX_TERMS:
        raise TooLarge(f"For PMML, leaves or rules times classes may come to at most {_MAX_TERMS:,}.")
    return _Writer(model, prefix).document()


class _Writer:
    def __init__(self, model: Tree | RuleList, prefix: str) -> None:
        self._model = model
        self._schema = model.schema
        self._target = model.schema.target
        self._outputs = Outputs.of(model, prefix)
        self._features = [model.schema.features[position] for position in model.used]
        self._taken = {*model.schema.positions, *self._outputs.names}
        self._target_name = self._free(self._target.name or "target")
        self._taken.add(self._target_name)
        self._adds_up = model.size > 1 if isinstance(model, Tree) else model.voting

    def document(self) -> str:
        model, notes = self._model, input_notes(self._model)
        if isinstance(model, Tree):
            body = self._blending_tree(model) if self._adds_up else self._tree(model)
        else:
            body = self._votes(model) if model.voting else self._ordered_rules(model)
        if self._adds_up and self._target.threshold is not None:
            notes.append("Only the output field for the prediction applies the threshold to every record.")
        classes = self._target.classes
        target = Feature(self._target_name, "nominal" if classes else "numeric", classes)
        return document(body, [*self._features, target], notes)

    def _free(self, name: str) -> str:
        return free_name(name, self._taken)

    def _model_element(self, tag: str, *children: Element, **attributes: str) -> Element:
        fields = mining_schema(self._features, self._target_name)
        function = "regression" if self._target.numeric else "classification"
        return element(tag, fields, self._output(), *children, functionName=function, **attributes)

    def _output(self) -> Element:
        outputs, target = self._outputs, self._target
        fields = [
            element("OutputField", name=name, **NUMBER, feature="probability", value=label)
            for name, label in zip(outputs.probabilities, target.classes, strict=False)
        ]
        if self._adds_up and target.positive is not None and target.threshold is not None:
            fields += self._thresholded(target.positive, target.threshold)
        else:
            kind = NUMBER if target.numeric else TEXT
            fields.append(element("OutputField", name=outputs.prediction, **kind, feature="predictedValue"))
        if not self._adds_up:
            fields.append(element("OutputField", name=outputs.decided_by, **TEXT, feature="entityId"))
        return element("Output", *fields)

    def _thresholded(self, positive: str, threshold: float) -> list[Element]:
        share, least = self._free("whyso:share"), threshold - TIE_TOLERANCE
        (negative,) = set(self._target.classes) - {positive}
        choice = two_sides(share, least, negative, positive)
        hidden, answer = {"name": share, "isFinalResult": "false"}, self._outputs.prediction
        return [
            element("OutputField", **hidden, **NUMBER, feature="probability", value=positive),
            element("OutputField", choice, name=answer, **TEXT, feature="transformedValue"),
        ]

    def _node(
        self, conditions: Iterable[Condition], shares: Sequence[float], **attributes: str | float
    ) -> Element:
        distribution = (
            element("ScoreDistribution", value=label, recordCount=share, probability=share)
            for label, share in zip(self._target.classes, shares, strict=False)
        )
        return element("Node", predicate(conditions, self._schema), *distribution, **attributes)

    def _ordered_rules(self, model: RuleList) -> Element:
        """A tree takes the first branch that holds, and unlike a rule set gives every class's probability."""
        classes = self._target.classes
        rules = (
            self._node(rule.conditions, rule.probabilities or (), id=rule.id, score=classes[rule.label])
            for rule in model.rules
        )
        return self._model_element("TreeModel", element("Node", element("True"), *rules))

    def _tree(self, tree: Tree) -> Element:
        nodes: dict[int, Element] = {}
        for node, depth in tree.walk():
            if depth > _DEEPEST_TREE:
                raise TooLarge(f"For PMML, a tree may be at most {_DEEPEST_TREE} splits deep.")
            branch = [tree.branch(node)] if node else []
            if tree.children(node):
                nodes[node] = self._node(branch, ())
            else:
                outcome = tree.outcomes[0].item(node)
                score = outcome if self._target.numeric else self._target.classes[outcome]
                shares = tree.values[node].tolist()
                nodes[node] = self._node(branch, shares, id=tree.leaf_ids[node], score=score)
            if node:
                nodes[tree.parent.item(node)].append(nodes[node])
        return self._model_element("TreeModel", nodes[0])

    def _blending_tree(self, tree: Tree) -> Element:
        complete = predicate((Condition(position, "is not missing") for position in tree.used), self._schema)
        segments = [element("Segment", complete, self._tree(tree), id="complete")]
        weights = {self._free("whyso:node 0"): constant(1)}
        names = [self._free(f"whyso:node {node}") for node in range(len(tree.feature))]
        for node in range(1, len(names)):
            passing = indicator(tree.branch(node), self._schema, tree.share.item(node))
            weights[names[node]] = apply("*", reference(names[tree.parent[node]]), passing)
        leaves = list(tree.leaf_ids)
        blend = self._weighted_sum(weights, [names[leaf] for leaf in leaves], tree.values[leaves])
        segments.append(element("Segment", element("True"), blend, id="blended"))
        segmentation = element("Segmentation", *segments, multipleModelMethod="selectFirst")
        return self._model_element("MiningModel", segmentation)

    def _votes(self, model: RuleList) -> Element:
        weights = {}
        for number, rule in enumerate(model.rules[:-1], start=1):
            tests = (indicator(c, self._schema, float(c.op == "is missing")) for c in rule.conditions)
            weights[self._free(f"whyso:rule {number}")] = apply("min", constant(1), *tests)
        any_holds = apply("max", constant(0), *map(reference, weights))
        weights[self._free("whyso:default")] = apply("-", constant(1), any_holds)
        return self._weighted_sum(weights, list(weights), model.votes)

    def _weighted_sum(self, derived: dict[str, Element], terms: Sequence[str], values: Floats) -> Element:
        """`values` is [term, class]."""
        fields = (element("DerivedField", value, name=name, **NUMBER) for name, value in derived.items())
        local = element("LocalTransformations", *fields)
        if self._target.numeric:
            return self._model_element("RegressionModel", local, _table(terms, values[:, 0]))
        # PMML leaves ties open, so commoner classes get a lead too small to show in a probability.
        lead = values.sum(axis=1) * TIE_TOLERANCE / values.shape[1]
        tables = (
            _table(terms, values[:, label] + lead * rank, targetCategory=self._target.classes[label])
            for rank, label in enumerate(np.argsort(-self._target.priors, kind="stable")[::-1].tolist())
        )
        return self._model_element("RegressionModel", local, *tables, normalizationMethod="simplemax")


def _table(terms: Sequence[str], coefficients: Floats, **attributes: str) -> Element:
    predictors = (
        element("NumericPredictor", name=term, coefficient=coefficient)
        for term, coefficient in zip(terms, coefficients.tolist(), strict=True)
        if coefficient
    )
    return element("RegressionTable", *predictors, intercept=0, **attributes)
