"""The analysis of a rule list, as text."""

from collections.abc import Sequence

from whyso.models.wording import quoted
from whyso.rulelang.analysis import Analysis, DeadRule
from whyso.schema.types import Json

_MOST_IDS = 10
_UNSETTLED = "unknown; the rules are too intricate to settle it."


def findings_text(analysis: Analysis) -> str:
    lines = [
        f"Mutually exclusive: {_exclusive(analysis)}",
        f"Exhaustive without the default: {_exhaustive(analysis)}",
        *map(_dead, analysis.dead),
    ]
    if analysis.unchecked:
        lines.append(f"Whether {_ids(analysis.unchecked)} can fire is {_UNSETTLED}")
    elif not analysis.dead:
        lines.append("Every rule can fire.")
    return "\n".join(lines)


def _exclusive(analysis: Analysis) -> str:
    if overlap := analysis.overlap:
        return f"no. {_ids(overlap.rules)} both hold on {_record(overlap.record)}."
    return "yes." if analysis.exclusive else _UNSETTLED


def _exhaustive(analysis: Analysis) -> str:
    if analysis.uncovered is not None:
        return f"no. No rule holds on {_record(analysis.uncovered)}."
    return "yes, on complete records." if analysis.exhaustive else _UNSETTLED


def _dead(rule: DeadRule) -> str:
    cause = "no record meets its conditions"
    if rule.shadowed_by:
        cause = f"all its records go to {_ids(rule.shadowed_by)}"
    return f"{quoted(rule.id)} can never fire: {cause}."


def _ids(identifiers: Sequence[str]) -> str:
    names = list(map(quoted, identifiers[:_MOST_IDS]))
    if len(identifiers) > _MOST_IDS:
        names.append(f"{len(identifiers) - _MOST_IDS:,} more")
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _record(record: Json) -> str:
    values = (
        f"{quoted(name)} is missing" if value is None else f"{quoted(name)} = {quoted(str(value))}"
        for name, value in record.items()
    )
    return ", ".join(values) or "any record"
