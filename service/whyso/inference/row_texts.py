"""JSON for many rows at once, from pieces that the rows share and pieces of their own."""

from collections.abc import Sequence
from typing import TypeAlias

import orjson

from whyso.inference.decisions import Decisions

# The same text for every row, or one for each.
Piece: TypeAlias = bytes | Sequence[bytes]


def interleaved(count: int, pieces: Sequence[Piece]) -> bytes:
    """The first row's pieces, then the second's, and so on.

    >>> interleaved(2, [b"<", [b"a", b"b"], b">"])
    b'<a><b>'
    """
    texts = [piece if isinstance(piece, bytes) else b"" for piece in pieces] * count
    for place, piece in enumerate(pieces):
        if not isinstance(piece, bytes):
            texts[place :: len(pieces)] = piece
    return b"".join(texts)


def value_texts(values: Sequence[object]) -> list[bytes]:
    """Each value's JSON.

    >>> value_texts([1.5, None]), value_texts(["a,b", 2])
    ([b'1.5', b'null'], [b'"a,b"', b'2'])
    """
    texts = orjson.dumps(values)[1:-1].split(b",")
    return texts if len(texts) == len(values) else list(map(orjson.dumps, values))


def decision_id_texts(decisions: Decisions) -> list[Piece]:
    assert decisions.receipt
    return [f'"{decisions.receipt.prefix}'.encode(), value_texts(list(decisions.rows)), b'"']


def caller_id_texts(decisions: Decisions) -> Piece:
    rows = decisions.rows
    return b"null" if decisions.ids is None else value_texts(decisions.ids[rows.start : rows.stop])
