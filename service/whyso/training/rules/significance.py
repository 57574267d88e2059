"""The likelihood-ratio test: could a rule's class counts have come about by chance?"""

from typing import Annotated, TypeAlias

import msgspec
import numpy as np
from scipy.special import chdtri

from whyso.schema.types import Floats, Mask
from whyso.training.rules.loop import Stop
from whyso.training.rules.scan import likelihood_ratio
from whyso.training.rules.training_rows import Draft, Table

Significance: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=1)]


def critical_ratio(base: Floats, significance: float) -> float:
    """The ratio that chance exceeds only this often, among rows with the class counts `base`."""
    return float(chdtri(max(np.count_nonzero(base) - 1, 1), significance))


def insignificant(table: Table, significance: float, *, focused: bool = True) -> Stop:
    """Stops at a rule that chance could explain. A focused rule must also be right more often than wrong."""

    def stop(draft: Draft, rows: Mask) -> bool:
        label = draft.label if focused else None
        counts, base = table.counts(rows & table.covered(draft.body), label), table.counts(rows, label)
        if focused and counts[0] <= counts[1]:
            return True
        return likelihood_ratio(counts, base) < critical_ratio(base, significance)

    return stop
