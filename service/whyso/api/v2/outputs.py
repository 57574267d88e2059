"""Answers as tensors. Only the outputs that a request names are written."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import orjson

from whyso.api.http.calls import Reply, ReplyBudget
from whyso.api.v2.requests import JSON_LENGTH, InferenceRequest
from whyso.errors import InvalidInput, listed, shown
from whyso.inference import Decisions
from whyso.models.base import REASON_CODE_COLUMNS
from whyso.schema import Json
from whyso.store.repository.stored_model import StoredModel

_NUMBER_TYPES = {"FP64": "<f8", "INT64": "<i8"}


class Output(NamedTuple):
    datatype: str
    values: Callable[[Decisions], list[Any]]
    binary: bool = False


def outputs_of(stored: StoredModel, *, logged: bool) -> dict[str, Output]:
    target = stored.model.schema.target
    answer_type = "FP64" if target.numeric else "BYTES"
    outputs = {
        "prediction": Output(answer_type, lambda decisions: decisions.answers.labels()),
        "reason": Output("BYTES", lambda decisions: decisions.answers.reasons()),
    }
    for place, label in enumerate(target.classes):
        outputs[f"p_{label}"] = Output("FP64", partial(_probabilities, place))
    if stored.model.has_score:
        outputs["score"] = Output("INT64", lambda decisions: decisions.answers.total_points() or [])
    if stored.model.has_reason_codes:
        for rank, name in enumerate(REASON_CODE_COLUMNS):
            outputs[name] = Output("BYTES", partial(_codes, rank))
        outputs["reason_codes"] = Output("BYTES", _codes_as_json)
    if logged:
        outputs["decision_id"] = Output("BYTES", Decisions.decision_ids)
    return outputs


def _probabilities(place: int, decisions: Decisions) -> list[Any]:
    known = decisions.answers.probabilities
    return [None] * len(decisions) if known is None else known[:, place].tolist()


def _codes(rank: int, decisions: Decisions) -> list[str]:
    # A binary tensor of texts has no null.
    return list(decisions.reason_codes().columns("")[rank])


def _codes_as_json(decisions: Decisions) -> list[str]:
    return [orjson.dumps(codes).decode() for codes in decisions.reason_codes().as_json()]


def wanted_outputs(request: InferenceRequest, available: dict[str, Output]) -> dict[str, Output]:
    usual = bool(request.parameters and request.parameters.binary_data_output)
    if not request.outputs:
        return {name: output._replace(binary=usual) for name, output in available.items()}
    wanted = {}
    for asked in request.outputs:
        if asked.name not in available:
            raise InvalidInput(
                f"There is no output {shown(asked.name)}; there are {listed(list(available))}."
            )
        binary = asked.parameters.binary_data if asked.parameters else None
        wanted[asked.name] = available[asked.name]._replace(binary=usual if binary is None else binary)
    return wanted


class TensorWriter:
    """Takes a job's slices in order, and then builds the reply."""

    def __init__(self, outputs: dict[str, Output], budget: ReplyBudget, max_warnings: int) -> None:
        self._outputs = outputs
        self._budget = budget
        self._max_warnings = max_warnings
        self._pieces: dict[str, list[bytes]] = {name: [] for name in outputs}
        self._warnings: list[Json] = []
        self._count = 0

    def __call__(self, decisions: Decisions) -> None:
        for name, output in self._outputs.items():
            piece = _encoded(output, output.values(decisions))
            self._budget.spend(len(piece), decisions.start)
            self._pieces[name].append(piece)
        self._warnings += islice(_warnings(decisions), self._max_warnings - len(self._warnings))
        self._count += len(decisions)

    def reply(self, head: Json) -> Reply:
        tensors, binary = [], []
        for name, output in self._outputs.items():
            tensor: Json = {"name": name, "datatype": output.datatype, "shape": [self._count]}
            if output.binary:
                tensor["parameters"] = {"binary_data_size": sum(map(len, self._pieces[name]))}
                binary += self._pieces[name] or [b""]
            else:
                tensor["data"] = orjson.Fragment(b"[%b]" % b",".join(self._pieces[name]))
            tensors.append(tensor)
        if self._warnings:  # The protocol's parameters hold no lists, so they go as JSON text.
            head = head | {"parameters": {"warnings": orjson.dumps(self._warnings).decode()}}
        text = orjson.dumps(head | {"outputs": tensors})
        if not binary:
            return Reply(text)
        length = (JSON_LENGTH, str(len(text)))
        return Reply(b"".join([text, *binary]), 200, "application/octet-stream", (length,))


def _encoded(output: Output, values: list[Any]) -> bytes:
    if not output.binary:
        return orjson.dumps(values)[1:-1]
    if output.datatype in _NUMBER_TYPES:
        return np.array(values, dtype=_NUMBER_TYPES[output.datatype]).tobytes()
    distinct = {text: text.encode() for text in set(values)}
    framed = {text: len(content).to_bytes(4, "little") + content for text, content in distinct.items()}
    return b"".join(map(framed.__getitem__, values))


def _warnings(decisions: Decisions) -> Iterator[Json]:
    for row, warning in sorted(decisions.warnings(), key=itemgetter(0)):
        yield {"record": decisions.start + row, **warning}
