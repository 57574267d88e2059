"""The options that the tree learners share."""

from typing import Annotated, Literal, TypeAlias

import msgspec

from whyso.training import options as common

Pruning: TypeAlias = Literal["none", "pessimistic", "reduced-error", "cost-complexity"]
Missing: TypeAlias = Literal["fractional", "drop", "mode"]


class TreeOptions(common.Options, frozen=True, kw_only=True):
    prune: Pruning = "none"
    missing: Missing = "fractional"
    min_leaf: common.Positive = 1.0
    max_depth: Annotated[int, msgspec.Meta(ge=0, le=10**9)] | None = None
    min_gain: common.NonNegative = 0.0
    error_tolerance: common.Share = 0.0
    confidence: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.25
    complexity: common.Share | None = None
    standard_errors: common.NonNegative = 0.2
