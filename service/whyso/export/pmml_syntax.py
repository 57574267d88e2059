"""Conditions as PMML predicates, and as numbers that a model can add up.

Categories stand only in attributes, where XML keeps every space, and never in arrays, whose quoting cannot
express every text.
"""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from whyso.models.conditions import EXCLUSIONS, NULL_OPERATORS, Condition
from whyso.schema import Feature, Schema, number_text

_OPERATORS = {
    "=": "equal",
    "in": "equal",
    "!=": "notEqual",
    "not in": "notEqual",
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "is missing": "isMissing",
    "is not missing": "isNotMissing",
}


def element(tag: str, /, *children: Element, **attributes: str | float) -> Element:
    made = Element(tag, {k: v if isinstance(v, str) else number_text(v) for k, v in attributes.items()})
    made.extend(children)
    return made


def constant(value: str | float) -> Element:
    made = element("Constant", dataType="string" if isinstance(value, str) else "double")
    made.text = value if isinstance(value, str) else number_text(value)
    return made


def reference(field: str) -> Element:
    return element("FieldRef", field=field)


def apply(function: str, *arguments: Element) -> Element:
    return element("Apply", *arguments, function=function)


def predicate(conditions: Iterable[Condition], schema: Schema) -> Element:
    return _joined("and", [_predicate(c, schema.features[c.feature]) for c in conditions])


def _predicate(condition: Condition, feature: Feature) -> Element:
    test = {"field": feature.name, "operator": _OPERATORS[condition.op]}
    if condition.op in NULL_OPERATORS:
        return element("SimplePredicate", **test)
    tests = [element("SimplePredicate", **test, value=_value(feature, value)) for value in condition.values]
    return _joined("and" if condition.op in EXCLUSIONS else "or", tests)


def _joined(operator: str, predicates: Sequence[Element]) -> Element:
    if len(predicates) > 1:
        return element("CompoundPredicate", *predicates, booleanOperator=operator)
    return predicates[0] if predicates else element("True")


def _value(feature: Feature, encoded: float) -> str | float:
    return encoded if feature.numeric else feature.values[int(encoded)]


def indicator(condition: Condition, schema: Schema, if_missing: float) -> Element:
    """For a known value, 1 where the condition holds and 0 where it does not."""
    feature = schema.features[condition.feature]
    if condition.op in NULL_OPERATORS:
        if_known = constant(float(condition.op == "is not missing"))
    elif condition.op in EXCLUSIONS:
        if_known = apply("-", constant(1), _matches(feature, "equal", condition.values))
    else:
        if_known = _matches(feature, _OPERATORS[condition.op], condition.values)
    return apply("if", apply("isMissing", reference(feature.name)), constant(if_missing), if_known)


def _matches(feature: Feature, operator: str, values: Sequence[float]) -> Element:
    matches = [
        apply("if", apply(operator, reference(feature.name), constant(value)), constant(1), constant(0))
        if feature.numeric
        else element("NormDiscrete", field=feature.name, value=_value(feature, value))
        for value in values
    ]
    return apply("max", *matches) if len(matches) > 1 else matches[0]
