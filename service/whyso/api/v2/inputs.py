"""A request's tensors, as a column per feature. The model's encoder then checks the values."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.api.http.errors import Unreadable
from whyso.api.v2.requests import JSON_LENGTH, InputTensor, read_request
from whyso.errors import InvalidInput, shown
from whyso.schema import Json, Schema

Values: TypeAlias = list[Any] | NDArray[Any]

_NUMPY_TYPES = {
    "BOOL": "?",
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
}
_LENGTH_BYTES = 4


def described_inputs(schema: Schema) -> list[Json]:
    """Also the inputs that this version ignores, so that a matrix keeps its order across versions."""
    return [
        {"name": feature.name, "datatype": "FP64" if feature.numeric else "BYTES", "shape": [-1]}
        for feature in schema.inputs
    ]


def columns_of(
    tensors: list[InputTensor], binary: memoryview, schema: Schema, only: Sequence[int] = ()
) -> dict[str, Values]:
    """With `only`, a matrix's other columns are not cut out."""
    values = _all_values(tensors, binary)
    if _is_matrix(tensors, schema):
        return _matrix_columns(tensors[0], values[0], schema, only)
    columns: dict[str, Values] = {}
    for tensor, column in zip(tensors, values, strict=True):
        if tensor.shape[1:] not in ([], [1]):
            raise InvalidInput(
                f"{_named(tensor)} has the shape {tensor.shape}; a feature's is [n] or [n, 1]."
            )
        if tensor.name in columns:
            raise InvalidInput(f"{_named(tensor)} is given twice.")
        columns[tensor.name] = column
    return columns


def matrix_order(tensors: list[InputTensor], schema: Schema) -> list[str]:
    """The names of a matrix's columns; empty if each feature has a tensor of its own."""
    return [feature.name for feature in schema.inputs] if _is_matrix(tensors, schema) else []


def accepted_columns(json_length: str | None, order: list[str], body: bytes) -> dict[str, Values]:
    """Reads a request again as JSON values, with the `matrix_order` of the version that answered it."""
    request, binary = read_request(body, json_length)
    values = [
        own if isinstance(own, list) else np.where(np.isnan(own), np.array(None), own).tolist()
        for own in _all_values(request.inputs, binary)
    ]
    if order:
        return {name: values[0][place :: len(order)] for place, name in enumerate(order)}
    return {tensor.name: column for tensor, column in zip(request.inputs, values, strict=True)}


def _is_matrix(tensors: list[InputTensor], schema: Schema) -> bool:
    if len(tensors) > 1 or len(tensors[0].shape) == 1:
        return False
    return tensors[0].shape[1] != 1 or schema.own_name(tensors[0].name) not in schema.known_columns


def _matrix_columns(
    tensor: InputTensor, values: Values, schema: Schema, only: Sequence[int]
) -> dict[str, Values]:
    if categorical := next((feature for feature in schema.inputs if not feature.numeric), None):
        raise InvalidInput(
            f"One tensor for all features needs an all-numeric model, and {shown(categorical.name)} "
            f"is {categorical.kind}: send a tensor per feature, by name."
        )
    if tensor.shape[1] != (width := len(schema.inputs)):
        raise InvalidInput(
            f"{_named(tensor)} has the shape {tensor.shape}, but this model takes [n, {width}], "
            "in the order of its metadata's inputs."
        )
    return {schema.inputs[place].name: values[place::width] for place in only or range(width)}


def _all_values(tensors: list[InputTensor], binary: memoryview) -> list[Values]:
    values: list[Values] = []
    for tensor in tensors:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        if size is None:
            values.append(_json_values(tensor))
        elif size > len(binary):
            raise Unreadable(f"{_named(tensor)} needs {size:,} bytes past {JSON_LENGTH}, and the body ends.")
        elif tensor.data is not None:
            raise InvalidInput(f"{_named(tensor)} has both 'data' and 'binary_data_size'.")
        else:
            values.append(_binary_values(tensor, binary[:size]))
            binary = binary[size:]
    if binary:
        raise Unreadable(f"The body ends with {len(binary):,} bytes that belong to no input.")
    return values


def _json_values(tensor: InputTensor) -> list[Any]:
    data = tensor.data
    if type(data) is not list:
        raise InvalidInput(f"{_named(tensor)} needs a list as its 'data'.")
    if data and type(data[0]) is list and len(tensor.shape) == 2:
        if any(type(row) is not list or len(row) != tensor.shape[1] for row in data):
            raise InvalidInput(f"{_named(tensor)} has rows that do not fit its shape, {tensor.shape}.")
        data = list(chain.from_iterable(data))
    if len(data) != math.prod(tensor.shape):
        raise InvalidInput(f"{_named(tensor)} has {len(data):,} values for the shape {tensor.shape}.")
    return data


def _binary_values(tensor: InputTensor, content: memoryview) -> Values:
    count = math.prod(tensor.shape)
    if tensor.datatype == "BYTES":
        return _texts(tensor, content, count)
    kind = np.dtype(_NUMPY_TYPES[tensor.datatype])
    if len(content) != count * kind.itemsize:
        raise _wrong_size(tensor, content)
    return np.frombuffer(content, kind)


def _texts(tensor: InputTensor, content: memoryview, count: int) -> list[str]:
    """Each is its length, then its bytes."""
    texts: list[str] = []
    end = 0
    while end < len(content) and len(texts) < count:
        start = end + _LENGTH_BYTES
        end = start + int.from_bytes(content[end:start], "little")
        try:
            texts.append(str(content[start:end], "utf-8"))
        except UnicodeDecodeError:
            raise InvalidInput(f"{_named(tensor)} is not UTF-8 at its value {len(texts)}.") from None
    if (end, len(texts)) != (len(content), count):
        raise _wrong_size(tensor, content)
    return texts


def _wrong_size(tensor: InputTensor, content: memoryview) -> InvalidInput:
    wanted = f"{tensor.datatype} values of the shape {tensor.shape}"
    return InvalidInput(f"{_named(tensor)} has {len(content):,} bytes, which do not make {wanted}.")


def _named(tensor: InputTensor) -> str:
    return f"The input {shown(tensor.name)}"
