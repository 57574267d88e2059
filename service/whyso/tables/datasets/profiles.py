"""Statistics of the training columns, stored in a model for range warnings, counterfactuals and drift."""

from dataclasses import replace

import numpy as np

from whyso.schema import Feature, Floats, Profile, Schema

_BINS = 10
_PRECISION_SAMPLE = 200


def with_profiles(schema: Schema, rows: Floats) -> Schema:
    features = (
        replace(feature, profile=_profile(feature, column))
        for feature, column in zip(schema.features, rows.T, strict=True)
    )
    return replace(schema, features=tuple(features))


def _profile(feature: Feature, column: Floats) -> Profile | None:
    known = column[~np.isnan(column)]
    missing = len(column) - len(known)
    if feature.categorical:
        counts = np.bincount(known.astype(np.int64), minlength=len(feature.values))
        return Profile(tuple(counts.tolist()), missing)
    if not len(known):
        return None
    known = np.sort(known) + 0.0
    deciles = known[(len(known) - 1) * np.arange(1, _BINS) // _BINS]
    edges = np.unique(deciles[deciles < known[-1]])
    counts = np.diff(np.searchsorted(known, edges, side="right"), prepend=0, append=len(known))
    low, median, high = known[[0, len(known) // 2, -1]].tolist()
    decimals = _decimals(known)
    return Profile(tuple(counts.tolist()), missing, tuple(edges.tolist()), low, median, high, decimals)


def _decimals(known: Floats) -> int:
    """Returns the most decimal places in an evenly spaced sample of the non-integer values."""
    fractional = known[known != np.floor(known)]
    sample = np.unique(fractional[:: len(fractional) // _PRECISION_SAMPLE + 1])
    return max((len(np.format_float_positional(value).partition(".")[2]) for value in sample), default=0)
