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
        self._problems = (
            self._load_all() if directory.is_open else ["The object store has not been read yet."]
        )

    def problems(self) -> list[str]:
        """Never waits out a slow load: it continues in the background, and the last result holds."""
        if self._required or self._problems:
            gevent.spawn(self._refresh).join(_TIMEOUT_SECONDS)
        return self._problems

    def _refresh(self) -> None:
        self._problems = self._load_all()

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
