"""Which versions, besides the live one, get the requests for a model's bare name."""

from msgspec import Struct


class Canary(Struct, frozen=True):
    """Answers `percent` of the requests, in place of the live version."""

    version: int
    percent: int | float


class Traffic(Struct, frozen=True, omit_defaults=True):
    """A `shadow` also answers, for the log and metrics only. It is false if there is neither."""

    shadow: int | None = None
    canary: Canary | None = None

    def __bool__(self) -> bool:
        return bool(self.shadow or self.canary)

    @property
    def roles(self) -> list[tuple[str, int]]:
        roles = ("shadow", self.shadow), ("canary", self.canary.version if self.canary else None)
        return [(role, version) for role, version in roles if version]


NO_TRAFFIC = Traffic()
