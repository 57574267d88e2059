"""The service's settings. Each is read from the variable WHYSO_ + its name in capitals."""

import os
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

import msgspec

from whyso.errors import InvalidInput, shown
from whyso.store.repository.reference import Reference

MIB = 2**20

_Count: TypeAlias = Annotated[int, msgspec.Meta(gt=0)]


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    models: str = "models"
    require_models: str = ""
    admin_token: str = ""
    admin_token_file: str = ""
    api_token: str = ""
    api_token_file: str = ""
    max_body_bytes: _Count = 16 * MIB
    max_reply_bytes: _Count = 128 * MIB
    max_records: _Count = 10_000
    max_model_bytes: _Count = 256 * MIB
    max_error_details: _Count = 100
    max_work_seconds: Annotated[float, msgspec.Meta(gt=0)] = 10.0
    cache_models: _Count = 64
    cache_bytes: _Count = 1024 * MIB
    log_requests: bool = True
    decision_log: str = ""

    @classmethod
    def from_environment(cls, **flags: object) -> Self:
        """A flag that is not None wins over its variable. An empty variable counts as unset."""
        values: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
        for field in msgspec.structs.fields(cls):
            variable = f"WHYSO_{field.name.upper()}"
            if field.name not in values and (text := os.environ.get(variable)):
                try:
                    values[field.name] = msgspec.convert(text, field.type, strict=False)
                except msgspec.ValidationError as error:
                    raise InvalidInput(f"{variable} cannot be {shown(text)}: {error}.") from None
        return cls(**values)

    def __repr__(self) -> str:
        return "Settings(...)"  # They hold tokens.

    def required_models(self) -> list[Reference]:
        return [Reference.parse(text) for text in _items(self.require_models)]


def read_tokens(listed: str, file: str) -> list[str]:
    return _items(listed) + (_items(Path(file).read_text("utf-8-sig", "replace")) if file else [])


def _items(text: str) -> list[str]:
    """A list that is separated by commas or white space."""
    return text.replace(",", " ").split()
