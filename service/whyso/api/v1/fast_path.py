"""The fast path: short cuts around the pipeline for plainly valid requests.

It refuses nothing and changes no reply. Whatever it declines goes the general way, which names the cause.
"""

from functools import reduce
from operator import iadd
from typing import Annotated, Any
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
import orjson
from msgspec import UNSET, Meta, Raw, Struct, UnsetType, defstruct
from msgspec.structs import astuple

from whyso.api.settings import Settings
from whyso.inference import DecisionOptions, DecisionRequest, Decisions
from whyso.inference.row_texts import Piece, caller_id_texts, decision_id_texts, interleaved
from whyso.schema import Encoder, NotGiven, UnseenChoice
from whyso.store.repository.stored_model import StoredModel

_MIN_BYTES = 2**14
# msgspec looks for each key among all the fields in turn.
_MAX_COLUMNS = 128
_Id = str | Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class _Options(Struct, forbid_unknown_fields=True, kw_only=True):
    ids: list[_Id] | UnsetType = UNSET
    unseen: UnseenChoice | UnsetType = UNSET


class _Unread(Struct):
    records: list[Raw]


class _Reader:
    def __init__(self, encoder: Encoder) -> None:
        schema = encoder.schema
        needed = {feature.name: feature.numeric for feature in encoder.features}
        # In the table's order, which callers mostly keep and msgspec tries first.
        inputs = [feature.name for feature in schema.inputs]
        names = inputs + sorted(schema.known_columns.difference(inputs))
        fields = {name: f"column{place}" for place, name in enumerate(names)}
        record = defstruct(
            "Record",
            [
                (field, float | None if needed[name] else str | bool | None)
                if name in needed
                else (field, float | str | bool | None, None)
                for name, field in fields.items()
            ],
            rename={field: name for name, field in fields.items()},
            forbid_unknown_fields=True,
            kw_only=True,
            gc=False,
        )
        request = defstruct("Request", [("records", list[record])], bases=(_Options,))  # type: ignore[valid-type]
        self.decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(request)
        self._names, self._needed = names, needed

    def columns(self, records: list[Struct]) -> dict[str, list[Any]]:
        values: list[Any] = reduce(iadd, map(astuple, records), [])
        step, needed = len(self._names), self._needed
        return {name: values[place::step] for place, name in enumerate(self._names) if name in needed}


_readers: WeakKeyDictionary[Encoder, _Reader] = WeakKeyDictionary()


def holds_only_records(envelope: Any) -> bool:
    """The commonest request, for which marshmallow would take longer than the model."""
    return type(envelope) is dict and len(envelope) == 1 and type(envelope.get("records")) is list


def read_columns(
    stored: StoredModel, body: bytes, settings: Settings, *, explain: bool
) -> DecisionRequest | None:
    """Parses a large request straight into columns, in a third of the time that dicts take."""
    encoder = stored.model.encoder
    if len(body) < _MIN_BYTES or len(encoder.schema.known_columns) > _MAX_COLUMNS or not encoder.needed:
        return None
    # Every record gets room for every column, so they are counted first.
    if np.count_nonzero(np.frombuffer(body, np.uint8) == ord("{")) > 1 + settings.max_records:
        return None
    try:
        reader = _readers.get(encoder) or _readers.setdefault(encoder, _Reader(encoder))
        request = reader.decoder.decode(body)
    except (ValueError, msgspec.DecodeError):  # Also for a column name that msgspec cannot take.
        return None
    ids = None if request.ids is UNSET else request.ids
    as_sent = _texts_of_records(body, len(request.records)) if settings.decision_log else None
    options = DecisionOptions(NotGiven.ERROR if request.unseen is UNSET else request.unseen, explain)
    return DecisionRequest(stored, reader.columns(request.records), options, ids, as_sent)


def shared_results(decisions: Decisions) -> bytes | None:
    """The items of the list of results, with each written once for all the rows of a leaf or rule."""
    if (shared := decisions.shared_results()) is None:
        return None
    texts = [orjson.dumps(result)[1:-1] for result in shared.results]
    own: list[Piece] = [[texts[place] for place in shared.places]]
    if decisions.ids:
        own = [b'"id":', caller_id_texts(decisions), b",", *own]
    if decisions.receipt:
        own += [b',"decision_id":', *decision_id_texts(decisions)]
    return interleaved(len(decisions), [b"{", *own, b"},"])[:-1]


def _texts_of_records(body: bytes, count: int) -> list[bytes]:
    """Of a request that is known to hold `count` records, with nothing nested in them."""
    # In valid JSON a line break is only ever white space.
    body = body.replace(b"\n", b" ").replace(b"\r", b" ")
    starts, ends = (np.flatnonzero(np.frombuffer(body, np.uint8) == brace) for brace in b"{}")
    if len(starts) == len(ends) == count + 1:  # No text holds a brace.
        return list(map(body.__getitem__, map(slice, starts[1:].tolist(), (ends[:-1] + 1).tolist())))
    return list(map(bytes, msgspec.json.decode(body, type=_Unread).records))
