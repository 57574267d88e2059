"""What a user may say about a file, where the reader would otherwise decide."""

from collections.abc import Callable
from dataclasses import dataclass


def _ignore(_: str) -> None:
    """Nobody is listening."""


@dataclass(frozen=True)
class ReadOptions:
    """`notify` is given a sentence for each thing that the reader decides and the user should know."""

    format: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    missing: tuple[str, ...] = ()
    notify: Callable[[str], None] = _ignore
