"""The parts of a PMML 4.4 document that every kind of model has: its fields, and the frame around it."""

from collections.abc import Collection, Iterable, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from whyso.export.outputs import refuse_characters
from whyso.export.pmml_syntax import element
from whyso.schema import Feature, spellings

NUMBER = {"optype": "continuous", "dataType": "double"}
TEXT = {"optype": "categorical", "dataType": "string"}

_NOT_XML = "[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def document(model: Element, fields: Iterable[Feature], notes: Sequence[str]) -> str:
    root = element(
        "PMML",
        element("Header", element("Application", name="whyso"), description=" ".join(notes)),
        element("DataDictionary", *map(_data_field, fields)),
        model,
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    texts = (text for part in root.iter() for text in (*part.attrib.values(), part.text or ""))
    refuse_characters(_NOT_XML, texts, "PMML")
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode")


def free_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def mining_schema(features: Iterable[Feature], target: str) -> Element:
    inputs = (
        element("MiningField", name=own.name, invalidValueTreatment=_if_invalid(own)) for own in features
    )
    return element("MiningSchema", *inputs, element("MiningField", name=target, usageType="target"))


def two_sides(field: str, least: float, below: str, above: str) -> Element:
    """One of two labels: `above` where the field is at least `least`."""
    sides = {
        below: element("Interval", closure="openOpen", rightMargin=least),
        above: element("Interval", closure="closedOpen", leftMargin=least),
    }
    bins = (element("DiscretizeBin", interval, binValue=label) for label, interval in sides.items())
    return element("Discretize", *bins, field=field)


def _data_field(feature: Feature) -> Element:
    values = [] if feature.open else [element("Value", value=value) for value in feature.values]
    if feature.bounds_text:
        values.append(_interval(feature))
    sentinels = (text for value in feature.sentinels.values for text in spellings(value))
    values += [element("Value", value=text, property="missing") for text in dict.fromkeys(sentinels)]
    return element("DataField", *values, name=feature.name, **(NUMBER if feature.numeric else TEXT))


def _interval(feature: Feature) -> Element:
    sides = {"leftMargin": feature.min, "rightMargin": feature.max}
    margins = {side: limit for side, limit in sides.items() if limit is not None}
    closure = ("open" if feature.min is None else "closed") + ("Open" if feature.max is None else "Closed")
    return element("Interval", closure=closure, **margins)


def _if_invalid(feature: Feature) -> str:
    """A number outside the bounds gets no answer, and an unknown category counts as missing."""
    return "returnInvalid" if feature.bounds_text else "asMissing"
