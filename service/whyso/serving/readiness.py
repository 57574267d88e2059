"""Whether the model directory has been reached, and the models that this server must have are loaded."""

import gevent

from whyso.errors import WhysoError
from whyso.serving.cache import ModelCache
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.reference import Reference

_TIMEOUT_SECONDS = 0.05


class Readiness:
    def __init__(self, directory: ModelDirectory, cache: ModelCache, required: list[Reference]) -> None:
        self._directory = directory
        self._cache = cache
        self._required = required
        self._problems: list[str] = []
        self._checked = False
        if directory.is_open:
            self.check()

    def problems(self) -> list[str]:
        """After the first check, never waits out a slow load: it goes on, and the last result holds."""
        if not self._checked:
            self.check()
        elif self._required or self._problems:
            gevent.spawn(self.check).join(_TIMEOUT_SECONDS)
        return self._problems

    def check(self) -> None:
        self._problems = self._load_all()
        self._checked = True

    def _load_all(self) -> list[str]:
        try:
            self._directory.check_reached()
        except WhysoError as error:
            return [str(error)]
        problems = []
        for reference in self._required:
            try:
                self._cache.get(reference)
            except WhysoError as error:
                problems.append(str(error))
        return problems
