"""Which way an ensemble's tests send records. Many splits share one test."""

from functools import cached_property

import numpy as np

from whyso.models.additive.model import LARGEST_NUMBER
from whyso.models.additive.one_hot import OneHot
from whyso.models.audit import require_array
from whyso.schema import Floats, Ints, Mask

# As a threshold, this sends every number left; its negative sends every number right.
BEYOND = 2 * LARGEST_NUMBER


class Router:
    """`places` holds each test's feature, as a place in `one_hot`. The other arrays are the model's.

    One more test, the last, sends everything left. So `LEAF` can be looked up as a test.
    """

    def __init__(
        self, one_hot: OneHot, places: Ints, thresholds: Floats, null_right: Mask, bands: Floats, routes: Mask
    ) -> None:
        self.one_hot, self.count = one_hot, len(places) + 1
        numeric = one_hot.numeric[places]
        lengths = np.where(numeric, 0, (one_hot.nulls - one_hot.starts)[places])
        require_array("routes", routes, np.bool_, int(lengths.sum()))
        self.sources = np.append(2 * (places + 1) + null_right, 0)
        self.thresholds = np.append(np.where(numeric, thresholds, np.inf), np.inf)
        self.bands = np.append(bands * numeric[:, None], [[0, 0]], axis=0).T.copy() if len(bands) else None
        # A number's code is 0, and leads to the first route. A category's routes end with that of null.
        with_nulls = np.insert(routes, lengths.cumsum()[~numeric], null_right[~numeric])
        self.routes = np.append(False, with_nulls)
        spans = lengths + ~numeric
        self.starts = np.append(np.where(numeric, 0, 1 + spans.cumsum() - spans), 0)
        self.categorical = not numeric.all()


class Routing:
    """The way of each of a few rows, given as [feature, row]. `OTHER` goes where null does."""

    def __init__(self, router: Router, values: Floats) -> None:
        self._router, self.rows, one_hot = router, values.shape[1], router.one_hot
        # Each number is there twice: a null is NaN, which is over no threshold, and then infinite.
        # A first pair, of no feature, serves the test that sends everything left.
        numbers = np.zeros((self.rows, len(values) + 1, 2))
        numbers[:, 1:, 0] = values.T
        np.fmin(values.T, np.inf, out=numbers[:, 1:, 1])
        self._numbers = numbers.ravel()
        self._offsets = np.arange(0, numbers.size, numbers[0].size)[:, None]
        if router.categorical:
            codes = np.zeros(numbers.shape, dtype=np.int64)
            located = (one_hot.locate(values).T - one_hot.starts) * ~one_hot.numeric
            codes[:, 1:] = located[:, :, None]
            self._codes = codes.ravel()

    def at(self, tests: Ints | slice) -> Mask:
        """Whether each row goes right at its own tests, which are [row, any]."""
        router = self._router
        sources = router.sources[tests] + self._offsets
        numbers = self._numbers.take(sources)
        right: Mask = numbers > router.thresholds[tests]
        if router.bands is not None:
            right ^= (router.bands[0][tests] < numbers) & (numbers <= router.bands[1][tests])
        if router.categorical:
            right |= router.routes.take(router.starts[tests] + self._codes.take(sources))
        return right

    @cached_property
    def everywhere(self) -> Mask:
        """[row, test]"""
        return self.at(slice(None))
