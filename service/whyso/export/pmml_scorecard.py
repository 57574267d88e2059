"""A scorecard as PMML's own Scorecard. It predicts the score, and its output fields derive the rest."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from whyso.export.cards import bin_conditions
from whyso.export.outputs import input_notes, refuse_clashes
from whyso.export.pmml_document import NUMBER, TEXT, document, free_name, mining_schema, two_sides
from whyso.export.pmml_syntax import apply, constant, element, predicate, reference
from whyso.models.base import REASON_CODE_COLUMNS
from whyso.models.scorecard.model import Scorecard
from whyso.schema import Feature

# Evaluators break ties in different ways. So each baseline is lowered by this much more than the one before.
_TIE_BREAK = 1e-9


def scorecard_pmml(card: Scorecard, prefix: str = "") -> str:
    shares = [f"p_{label}" for label in card.schema.target.classes]
    outputs = [prefix + name for name in ("score", "prediction", *shares, *REASON_CODE_COLUMNS)]
    refuse_clashes(outputs, card.schema)
    taken = {*card.schema.positions, *outputs}
    target, codes = free_name("whyso:score", taken), _distinct_codes(card)
    model = element(
        "Scorecard",
        mining_schema(card.one_hot.features, target),
        element("Output", *_answers(card, prefix), *_reason_codes(codes, prefix, taken)),
        element("Characteristics", *_characteristics(card, list(codes))),
        functionName="regression",
        initialScore=card.base_points,
        useReasonCodes="true",
        reasonCodeAlgorithm="pointsBelow",
        baselineMethod="mean",
    )
    return document(model, [*card.one_hot.features, Feature(target, "numeric")], input_notes(card))


def _distinct_codes(card: Scorecard) -> dict[str, str]:
    """Each feature's code, by a name of its own: PMML would add up the features that share a code."""
    codes: dict[str, str] = {}
    everyones = {feature.reason_code for feature in card.one_hot.features}
    for feature in card.one_hot.features:
        code = feature.reason_code
        codes[free_name(code, {*everyones, *codes}) if code in codes else code] = code
    return codes


def _characteristics(card: Scorecard, codes: list[str]) -> Iterator[Element]:
    for place, (feature, own) in enumerate(zip(card.one_hot.features, card.characteristics, strict=True)):
        null = element("SimplePredicate", field=feature.name, operator="isMissing")
        tests = [*(predicate(conditions, card.schema) for conditions in bin_conditions(card, place)), null]
        lines = zip(tests, own.points.tolist(), strict=True)
        yield element(
            "Characteristic",
            *(element("Attribute", test, partialScore=points) for test, points in lines),
            name=feature.name,
            reasonCode=codes[place],
            baselineScore=own.average - (place + 1) * _TIE_BREAK,
        )
    if not card.features:  # PMML needs at least one.
        always = element("Attribute", element("True"), partialScore=0)
        yield element("Characteristic", always, reasonCode="none", baselineScore=-1)


def _answers(card: Scorecard, prefix: str) -> Iterator[Element]:
    score, classes = f"{prefix}score", card.schema.target.classes
    yield element("OutputField", name=score, **NUMBER, feature="predictedValue")
    for place, label in enumerate(classes):
        factor = card.scale.factor if place == card.positive else -card.scale.factor
        against = apply("/", apply("-", reference(score), constant(card.scale.offset)), constant(factor))
        share = apply("/", constant(1), apply("+", constant(1), apply("exp", against)))
        yield _derived(f"{prefix}p_{label}", share, NUMBER)
    choice = two_sides(score, card.cut_off, classes[card.positive], classes[1 - card.positive])
    yield _derived(f"{prefix}prediction", choice, TEXT)


def _reason_codes(codes: dict[str, str], prefix: str, taken: set[str]) -> Iterator[Element]:
    previous = None
    for rank, name in enumerate(REASON_CODE_COLUMNS, start=1):
        ranked = free_name(f"whyso:reason {rank}", taken)
        yield element(
            "OutputField", name=ranked, **TEXT, feature="reasonCode", rank=rank, isFinalResult="false"
        )
        value = reference(ranked)
        for alias in (alias for alias, code in codes.items() if alias != code):
            value = apply(
                "if", apply("equal", reference(ranked), constant(alias)), constant(codes[alias]), value
            )
        if previous:  # Where the codes run out, some evaluators repeat the last.
            value = apply("if", apply("notEqual", reference(ranked), reference(previous)), value)
        yield _derived(prefix + name, value, TEXT)
        previous = ranked


def _derived(name: str, value: Element, kind: dict[str, str]) -> Element:
    return element("OutputField", value, name=name, **kind, feature="transformedValue")
