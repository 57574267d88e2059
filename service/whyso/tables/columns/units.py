"""Separates a number from what is written around it: a percent sign, a currency, a unit or brackets."""

from typing import Any

import pyarrow.compute as pc

from whyso.schema import Feature

PERCENT = "%"

_CURRENCY = r"[a-z]{0,2}\p{Sc}|usd|eur|gbp|chf|jpy|cny|inr|cad|aud|sek|nok|dkk|pln"
_SIGN = r"[-+\x{2212}(]?"
_AMOUNT = (
    rf"^(?P<sign>{_SIGN})\pZ*(?P<before>{_CURRENCY})?\pZ*(?P<number>{_SIGN}\pZ*[.,]?\d(?:.*\d)?[)-]?)"
    r"\pZ*(?P<after>[^-+\d\pZ.,()][^\d\pZ.,()]{0,7})?(?P<end>\)?)$"
)
_REWRITES = {
    r"^\((.*)\)$": r"-\1",
    r"^(\d.*)-$": r"-\1",
    r"^([-+\x{2212}])\pZ+": r"\1",
}


def split_units(text: Any) -> tuple[Any, Any]:
    """Returns lower-case cells as bare numbers, in which (5) and 5- are -5, and each one's unit or ""."""
    none = pc.if_else(text.is_valid(), "", None)
    if not pc.any(pc.match_substring_regex(text, r"[^-\d.,]|\d-")).as_py():
        return text, none
    # An accounting format shows zero as a dash.
    text = pc.replace_substring_regex(text, rf"^({_CURRENCY})\pZ*-$", r"\1 0")
    parts = pc.extract_regex(text, _AMOUNT)

    def joined(*names: str) -> Any:
        return pc.binary_join_element_wise(*(pc.struct_field(parts, name) for name in names), "")

    bare = joined("sign", "number", "end")
    for pattern, replacement in _REWRITES.items():
        bare = pc.replace_substring_regex(bare, pattern, replacement)
    return pc.coalesce(bare, text), pc.coalesce(joined("before", "after"), none)


def is_currency(unit: str) -> bool:
    return bool(pc.match_substring_regex(unit, f"^({_CURRENCY})$").as_py())


def commonest_unit(units: Any) -> tuple[str, float]:
    """Returns the unit, or "" if no cell has one, and its share of the cells."""
    counts = {
        entry["values"]: entry["counts"] for entry in units.value_counts().to_pylist() if entry["values"]
    }
    unit = max(counts, key=counts.__getitem__, default="")
    return unit, counts[unit] / len(units) if unit else 0.0


def allows(feature: Feature, unit: str) -> bool:
    """Whether a model's input takes numbers in this unit."""
    if feature.unit:
        return unit == feature.unit
    # A workbook stores bare numbers, whatever it shows. But a model that learned 13.5 cannot take 13.5%.
    fractions = feature.profile is None or abs(feature.profile.median) <= 1
    return fractions if unit == PERCENT else is_currency(unit)
