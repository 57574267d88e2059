"""Makes logged decisions again, with the very versions that made them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import msgspec

from whyso.errors import InvalidInput, WhysoError
from whyso.inference import DecisionOptions, Pipeline
from whyso.models.base import Model
from whyso.monitoring.decision_log import release
from whyso.monitoring.log_reader import LoggedDecision, in_chunks
from whyso.schema import Json
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.stored_model import StoredModel

_MODELS_KEPT = 8
# Another machine or another batch may round the last digits otherwise.
_TOLERANCE = 1e-6
# A later release may word a reason otherwise, or choose another of several that are equally right.
_BOUND_TO_RELEASE = ("reason", "minimal_reason", "counterfactual")


class Replayed(NamedTuple):
    """A decision has a new `result`, or else an `obstacle` that says why not."""

    decision: LoggedDecision
    result: Json | None = None
    obstacle: str | None = None

    def differing(self) -> list[str]:
        """The fields in which the new result departs from the log."""
        if self.result is None:
            return []
        logged, derived = msgspec.structs.asdict(self.decision), self.result
        keys = ["prediction", "probabilities", "score", "reason_codes"]
        if self.decision.release == release():
            keys += _BOUND_TO_RELEASE
        else:
            logged, derived = _with_bare_codes(logged), _with_bare_codes(derived)
        return [key for key in keys if not _alike(logged[key], derived.get(key))]


def _with_bare_codes(answer: Json) -> Json:
    """Every release must give the same codes, but may word them otherwise."""
    return answer | {"reason_codes": [own.get("code") for own in answer.get("reason_codes") or ()]}


def replay(
    decisions: Iterable[LoggedDecision], directory: ModelDirectory, *, explain: bool = False
) -> Iterator[Replayed]:
    model_of = lru_cache(_MODELS_KEPT)(partial(_logged_model, directory))
    for chunk in in_chunks(iter(decisions)):
        groups: dict[tuple[str, int, str, bytes], list[LoggedDecision]] = {}
        for decision in chunk:
            key = decision.model, decision.version, decision.sha256, msgspec.json.encode(decision.options)
            groups.setdefault(key, []).append(decision)
        for key, group in groups.items():
            try:
                model = model_of(*key[:3]).model
            except WhysoError as error:
                yield from (Replayed(decision, obstacle=str(error)) for decision in group)
            else:
                yield from _replayed(model, group, explain)


def _logged_model(directory: ModelDirectory, name: str, version: int, sha256: str) -> StoredModel:
    stored = StoredModel.from_bytes(directory.read(name, version, archived_too=True), name, version)
    if stored.sha256 != sha256:
        raise InvalidInput(f"The stored {stored.label} is not the file that decided: its checksum differs.")
    return stored


def _replayed(model: Model, group: Sequence[LoggedDecision], explain: bool) -> list[Replayed]:
    try:
        options = DecisionOptions.from_json(group[0].options | {"unseen": group[0].unseen}, explain=explain)
        results = Pipeline(model, options).run([decision.record for decision in group]).results()
    except InvalidInput as error:
        if len(group) > 1:
            return [replayed for decision in group for replayed in _replayed(model, [decision], explain)]
        cause = error.details[0]["message"] if error.details else error
        return [Replayed(group[0], obstacle=f"The model refuses what was logged. {cause}")]
    return list(map(Replayed, group, results))


def _alike(logged: object, derived: object) -> bool:
    if logged == derived:
        return True
    if isinstance(logged, dict) and isinstance(derived, dict):
        return logged.keys() == derived.keys() and all(_alike(logged[key], derived[key]) for key in logged)
    if isinstance(logged, float) and isinstance(derived, float):
        return math.isclose(logged, derived, rel_tol=_TOLERANCE**2, abs_tol=_TOLERANCE)
    return False
