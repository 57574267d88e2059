"""A learner's options: declared as a typed struct, and read from a dict or from `-o KEY=VALUE` strings."""

import math
from collections.abc import Mapping
from types import UnionType
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, Union, get_args, get_origin

import msgspec
import numpy as np

from whyso.errors import InvalidInput, listed, shown, suggestion

Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=10**9)]
Share: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive: TypeAlias = Annotated[float, msgspec.Meta(gt=0)]
NonNegative: TypeAlias = Annotated[float, msgspec.Meta(ge=0)]


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """The options that every learner has."""

    class_weight: Literal["none", "balanced"] = "none"


_SomeOptions = TypeVar("_SomeOptions", bound=Options)


def parse_options(kind: type[_SomeOptions], given: Mapping[str, Any], algorithm: str) -> _SomeOptions:
    types = {field.name: field.type for field in msgspec.structs.fields(kind)}
    for name in given:
        if name not in types:
            near = suggestion(str(name), types)
            raise InvalidInput(f"{algorithm} has no option {shown(name)}{near}; it has {', '.join(types)}.")
    return kind(**{name: _convert(name, value, types[name]) for name, value in given.items()})


def _convert(name: str, value: Any, wanted: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    choices = _choices(wanted)
    if value is None or (isinstance(value, str) and value.lower() == "none"):
        value = "none" if "none" in choices else None
    try:
        converted = msgspec.convert(value, wanted, strict=False)
    except msgspec.ValidationError as error:
        expected = f"it takes {listed(choices)}" if choices else str(error).replace("`", "").lower()
        raise InvalidInput(f"The option {name} cannot be {shown(value)}: {expected}.") from None
    if isinstance(converted, float) and not math.isfinite(converted):
        raise InvalidInput(f"The option {name} must be finite.")
    return converted


def _choices(wanted: Any) -> tuple[Any, ...]:
    if get_origin(wanted) in (Union, UnionType):
        return tuple(choice for member in get_args(wanted) for choice in _choices(member))
    return get_args(wanted) if get_origin(wanted) is Literal else ()
