"""Dates and times. Encoded, one is its whole seconds since 1970; a time with an offset counts in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.schema.types import Floats

DAY = 86_400
EXAMPLES = "2024-03-31 or 2024-03-31T14:30:00Z"

_EPOCH, _SECOND = datetime(1970, 1, 1), timedelta(seconds=1)
EARLIEST, LATEST = float((datetime.min - _EPOCH) // _SECOND), float((datetime.max - _EPOCH) // _SECOND)
# fromisoformat alone takes any character between date and time, so it reads 2024-03-31+02:00 as two o'clock.
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?|\d{8}(T\d.*)?", re.ASCII)


def encode_date(value: object) -> float | None:
    """From ISO 8601 text, or a date of Python's, pandas's or NumPy's. None for anything else."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, str) and _ISO.fullmatch(text := value.strip().upper()):
            value = datetime.fromisoformat(text)
        elif isinstance(value, np.datetime64):
            value = value.astype("datetime64[s]").item()
        if isinstance(value, datetime):
            moment = value if value.tzinfo is None else value.astimezone(UTC)
            return float(_day_of(moment) * DAY + moment.hour * 3600 + moment.minute * 60 + moment.second)
        if isinstance(value, date):
            return float(_day_of(value) * DAY)
    return None


def encode_dates(moments: NDArray[np.datetime64]) -> Floats:
    return np.where(np.isnat(moments), np.nan, moments.astype("datetime64[s]").astype(np.int64))


def decode_date(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def decode_dates(seconds: Floats) -> NDArray[Any]:
    return seconds.astype("datetime64[s]")


def date_text(seconds: float) -> str:
    """ISO 8601, without the time at midnight."""
    return decode_date(seconds).isoformat().removesuffix("T00:00:00")


def _day_of(moment: date) -> int:
    return moment.toordinal() - _EPOCH.toordinal()
