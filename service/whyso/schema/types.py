"""Names for the shapes of data that pass between the layers."""

import math
from enum import Enum
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Json: TypeAlias = dict[str, Any]

# A category that is present and none of the known ones, under unseen=other. Like NaN, it is not finite.
OTHER = math.inf

UnseenChoice: TypeAlias = Literal["error", "missing", "other"]
UNSEEN_CHOICES: tuple[UnseenChoice, ...] = get_args(UnseenChoice)


class NotGiven(Enum):
    """The caller gave no `unseen`. So each column's stored one holds, or else this default of the route."""

    ERROR = "error"
    MISSING = "missing"


Unseen: TypeAlias = UnseenChoice | NotGiven
