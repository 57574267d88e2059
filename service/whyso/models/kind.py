"""How a kind of model declares itself: its class, its stored fields, and the optional parts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
from msgspec import Struct

from whyso.models.base import Model
from whyso.models.figures import Figures
from whyso.text import counted

_T = TypeVar("_T")

# Stored as a tensor. The model checks its type and shape.
Array: TypeAlias = np.ndarray
# Marks a field that release 0.1 lacks. At its default it is not written, so the file can stay format 1.
SinceFormat2: TypeAlias = Annotated[_T, "format 2"]


class StorageStruct(Struct, frozen=True, forbid_unknown_fields=True):
    """The stored fields of an object, named as its attributes. A field of type `Model` holds a submodel."""


@dataclass(frozen=True)
class Kind:
    """Without `describe` a model gets a generic description, and without `figures` the console shows that."""

    model: type[Model]
    storage: type[StorageStruct]
    title: str
    size_unit: str
    describe: Callable[[Any], str] | None = None
    figures: Callable[[Any], Figures] | None = None
    file_format: int = 2

    def size_text(self, size: int) -> str:
        return counted(size, self.size_unit)
