"""An inference request on the wire: JSON, then any binary tensors in the order of the inputs.

These are msgspec structs because a request has a tensor per feature, and marshmallow is slow on each.
Keys that they do not name are ignored, since every client adds its own.
"""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from whyso.api.http.bodies import parse_json
from whyso.api.http.errors import Unreadable
from whyso.errors import InvalidInput, shown
from whyso.schema import UnseenChoice

JSON_LENGTH = "Inference-Header-Content-Length"

Datatype: TypeAlias = Literal[
    "BOOL", "BYTES", "FP16", "FP32", "FP64",
    "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64",
]  # fmt: skip
_Size: TypeAlias = Annotated[int, Meta(ge=0)]


class InputParameters(Struct):
    binary_data_size: _Size | None = None


class InputTensor(Struct):
    name: str
    shape: Annotated[list[_Size], Meta(min_length=1, max_length=2)]
    datatype: Datatype
    data: Annotated[Any, Meta(description="The values, row by row. null means unknown.")] = None
    parameters: InputParameters | None = None


class OutputParameters(Struct):
    binary_data: bool | None = None


class WantedOutput(Struct):
    name: str
    parameters: OutputParameters | None = None


class InferenceParameters(Struct):
    unseen: UnseenChoice | None = None
    binary_data_output: bool = False


class InferenceRequest(Struct):
    inputs: Annotated[list[InputTensor], Meta(min_length=1)]
    outputs: Annotated[list[WantedOutput] | None, Meta(description="All, unless some are named.")] = None
    # Bounded, since the decision log repeats it for each record.
    id: Annotated[str, Meta(max_length=1000)] | None = None
    parameters: InferenceParameters | None = None


def read_request(body: bytes, json_length: str | None) -> tuple[InferenceRequest, memoryview]:
    """The request, and the bytes that follow its JSON."""
    end = len(body) if json_length is None else _checked_length(json_length, len(body))
    try:
        return msgspec.convert(parse_json(body[:end]), InferenceRequest), memoryview(body)[end:]
    except msgspec.ValidationError as error:
        raise InvalidInput(f"This is not an inference request: {str(error)[:200]}.") from None


def _checked_length(text: str, most: int) -> int:
    if not (text.isdecimal() and len(text) < 20 and int(text) <= most):
        raise Unreadable(f"{JSON_LENGTH} is {shown(text)}, but the body has {most:,} bytes.")
    return int(text)
