"""Names for the shapes of data that pass between the layers."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Json: TypeAlias = dict[str, Any]
Unseen: TypeAlias = Literal["error", "missing"]
