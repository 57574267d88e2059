"""Options that override the reader's guesses about a file."""

from collections.abc import Callable
from dataclasses import dataclass


def _ignore(_: str) -> None:
    """Discards the notice."""


@dataclass(frozen=True)
class ReadOptions:
    """`notify` is called with a message for each guess that the user should know about."""

    format: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    missing: tuple[str, ...] = ()
    dates: str | None = None  # "day-first" or "month-first"
    notify: Callable[[str], None] = _ignore
    no_header: bool = False
    # The columns that the names of a Parquet file's folders give, as in year=2024.
    partition: tuple[tuple[str, str | None], ...] = ()
