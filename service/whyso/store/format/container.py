"""The outer shape of a model file: safetensors arrays, a manifest, and a checksum over both."""

import hashlib
import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from whyso.errors import InvalidModel, shown

LATEST_FORMAT = 2

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

_METADATA_KEY = "whyso"
_DTYPES = {"F64": "<f8", "I64": "<i8", "BOOL": "?"}
# Pickles, then the compressions that joblib offers: zlib, gzip, bzip2, xz, lzma, lz4.
_PICKLE = re.compile(
    rb"\x80|\([dl]p|ccopy_reg|\x78[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\x5d\x00|\x04\x22\x4d"
)


class _Tensor(msgspec.Struct, forbid_unknown_fields=True):
    dtype: str
    shape: list[Annotated[int, msgspec.Meta(ge=0)]]
    data_offsets: tuple[int, int]


class _Versioned(msgspec.Struct):
    format: int


class _Envelope(_Versioned, forbid_unknown_fields=True):
    checksum: str
    # Kept as the bytes that were written, so that the checksum does not depend on any JSON writer.
    manifest: msgspec.Raw


def pack(manifest: bytes, arrays: Arrays, file_format: int) -> bytes:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    envelope = _Envelope(file_format, _checksum(manifest, arrays), msgspec.Raw(manifest))
    return safetensors.numpy.save(arrays, {_METADATA_KEY: msgspec.json.encode(envelope).decode()})


def unpack(content: bytes) -> tuple[bytes, Arrays, int]:
    """The manifest, the arrays and the format that the file states."""
    header, data = _split(content)
    try:
        entries = msgspec.json.decode(header, type=dict[str, msgspec.Raw])
        envelope = _envelope(msgspec.json.decode(entries.pop("__metadata__", b"{}"), type=dict[str, str]))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InvalidModel(f"The model file's header is damaged ({error}).") from None
    try:
        arrays = _views(entries, data)
    except (msgspec.DecodeError, RecursionError, ValueError) as error:
        raise InvalidModel(f"The model file is cut short, or its arrays are damaged ({error}).") from None
    manifest = bytes(envelope.manifest)
    if envelope.checksum != _checksum(manifest, arrays):
        raise InvalidModel("The model file was altered or damaged: its checksum does not match.")
    return manifest, arrays, envelope.format


def _split(content: bytes) -> tuple[memoryview, memoryview]:
    """The header, and the arrays' bytes."""
    header_end = 8 + int.from_bytes(content[:8], "little")
    if content[8:9] != b"{":
        if _PICKLE.match(content):
            raise InvalidModel(
                "This looks like a pickle or joblib file, which runs code when it loads; "
                "convert one that you trust with `whyso import`."
            )
        raise InvalidModel("This is not a whyso model file." if content else "The model file is empty.")
    if header_end > len(content):
        raise InvalidModel("The model file is cut short, or is not a whyso model file.")
    return memoryview(content)[8:header_end], memoryview(content)[header_end:]


def _envelope(metadata: Mapping[str, str]) -> _Envelope:
    text = metadata.get(_METADATA_KEY)
    if text is None:
        raise InvalidModel("This safetensors file is not a whyso model: it has no manifest.")
    version = msgspec.json.decode(text, type=_Versioned).format
    if not 1 <= version <= LATEST_FORMAT:
        advice = "; upgrade whyso" if version > LATEST_FORMAT else ""
        raise InvalidModel(
            f"The model file has format {version}, and this whyso reads up to {LATEST_FORMAT}{advice}."
        )
    return msgspec.json.decode(text, type=_Envelope)


def _views(entries: Mapping[str, msgspec.Raw], data: memoryview) -> Arrays:
    """safetensors' own reader copies each array while holding the GIL, which would stall a server."""
    tensors = {name: msgspec.json.decode(entry, type=_Tensor) for name, entry in entries.items()}
    arrays, reached = {}, 0
    for name, tensor in sorted(tensors.items(), key=lambda entry: entry[1].data_offsets):
        start, end = tensor.data_offsets
        if tensor.dtype not in _DTYPES or not reached == start <= end <= len(data):
            raise ValueError(f"{shown(name)} is out of place or of an unknown type")
        arrays[name] = np.frombuffer(data[start:end], _DTYPES[tensor.dtype]).reshape(tensor.shape)
        reached = end
    if reached != len(data):
        raise ValueError("there are bytes after the last")
    return arrays


def _checksum(manifest: bytes, arrays: Arrays) -> str:
    digest = hashlib.sha256(manifest)
    for name in sorted(arrays):
        array = arrays[name]
        digest.update(f"\n{name} {array.dtype.str} {','.join(map(str, array.shape))}\n".encode())
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()
