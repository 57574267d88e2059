"""Made-up rows on which a faulty conversion of an ensemble would show."""

import numpy as np

from whyso.importers.ensembles.splits import Tests
from whyso.importers.original import Original
from whyso.models.ensemble.forest import Forest
from whyso.schema import Floats

MIN_PROBES, _MAX_PROBES = 200, 5000
# Within what every library can take as a float32.
_LARGEST_NUMBER = 1e30


def probes(original: Original, forest: Forest, tests: Tests) -> Floats:
    """Rows that head for a sample of the leaves, at the very edge of each test on the way."""
    rng = np.random.default_rng(0)
    nodes = np.resize(rng.permutation(forest.leaves), np.clip(len(forest.leaves), MIN_PROBES, _MAX_PROBES))
    rows = original.baseline_rows(len(nodes))
    witnesses, positions = _witnesses(original, tests, rng), original.sources[tests.columns]
    for position in np.unique(positions).tolist():
        rows[:, position] = rng.choice(witnesses[positions == position].ravel(), len(rows))
    # Upwards, so that a feature's lowest test, which is its narrowest, has the say.
    settled, owners = np.zeros(rows.shape, dtype=bool), np.arange(len(rows))
    while (below_root := nodes >= forest.tree_count).any():
        nodes, owners = nodes[below_root], owners[below_root]
        own, sides = forest.tests[forest.parents[nodes]], (nodes - forest.tree_count) % 2
        cells = owners, positions[own]
        rows[cells] = np.where(settled[cells], rows[cells], witnesses[own, sides])
        settled[cells], nodes = True, forest.parents[nodes]
    return rows


def _witnesses(original: Original, tests: Tests, rng: np.random.Generator) -> Floats:
    """[test, side]: a value that only just goes that way. Half of the tests with a band get an end of it."""
    in_band = tests.bands.any(axis=1) & (rng.random(len(tests.bands)) < 0.5)
    edges = np.where(in_band, rng.permuted(tests.bands, axis=1)[:, 0], tests.thresholds)
    witnesses = np.column_stack([edges, np.nextafter(edges, np.inf)])
    witnesses[np.abs(witnesses) > _LARGEST_NUMBER] = np.nan
    for test, route in enumerate(tests.routes):
        if len(route):
            codes = rng.permutation(len(route))
            witnesses[test] = codes[route[codes].argmin()], codes[route[codes].argmax()]
    positions = original.sources[tests.columns]
    required = np.array([feature.required for feature in original.schema.features])[positions, None]
    return np.where(np.isnan(witnesses) & required, original.baseline_rows(1).T[positions], witnesses)
