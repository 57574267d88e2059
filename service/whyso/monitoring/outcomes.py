"""What became of decided cases: true labels, kept beside the decisions. docs/monitoring.md specifies them."""

from collections.abc import Iterable
from datetime import UTC, datetime

import orjson

from whyso.errors import InvalidInput, listed, shown
from whyso.models.policy.model import Policy
from whyso.monitoring.decision_log import FORMAT, DecisionLog
from whyso.monitoring.log_files import OUTCOMES_SUFFIX
from whyso.schema import Json, Vocabulary
from whyso.store.card import COMPILED
from whyso.store.repository.stored_model import StoredModel

_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "id": ((str, int), "a string or a whole number"),
    "decision_id": ((str,), "a string"),
    "label": ((str, int, float, bool), "a class or a number"),
}


def checked_outcome(place: int, outcome: object) -> Json:
    if not isinstance(outcome, dict):
        raise InvalidInput(f"Outcome {place} must be an object with a label and an id.")
    if outcome.keys() not in ({"id", "label"}, {"decision_id", "label"}):
        has = listed(list(outcome)) or "no keys"
        raise InvalidInput(f"Outcome {place} needs 'label' and either 'id' or 'decision_id', but has {has}.")
    for key, value in outcome.items():
        types, expected = _KEYS[key]
        if type(value) not in types or (isinstance(value, str) and key == "label" and not value.strip()):
            raise InvalidInput(f"Outcome {place} needs {expected} as its {key}, not {shown(value)}.")
    return outcome


def append_outcomes(log: DecisionLog, model: str, outcomes: Iterable[Json]) -> None:
    """All or none. `place` orders those of one request, which share a time."""
    now = datetime.now(UTC)
    shared, style = (
        {"format": FORMAT, "time": now, "model": model},
        orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z,
    )
    lines = bytearray()
    for place, outcome in enumerate(outcomes):
        lines += orjson.dumps(shared | {"place": place} | outcome, option=style)
    if lines:
        log.append(now.date().isoformat(), memoryview(lines), OUTCOMES_SUFFIX)


def known_labels(stored: StoredModel) -> Vocabulary | None:
    """Empty for a numeric target. None for written rules, whose answers need not be labels at all."""
    if isinstance(model := stored.model, Policy):
        return Vocabulary(model.true_labels.classes) if model.true_labels else None
    return None if stored.card.algorithm == COMPILED else Vocabulary(model.schema.target.classes)


def fits(label: object, labels: Vocabulary) -> bool:
    return labels.find(label) is not None if labels.values else type(label) in (int, float)
