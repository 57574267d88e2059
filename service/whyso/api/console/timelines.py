"""Figures by period, as bars or lines. Every coordinate is in percent of the plot, from its top left."""

import math
from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple, Self, TypeAlias

_MAX_DATES = 4
_MAX_STEPS = 4
_MAX_BAR_WIDTH = 15
# As a share of the highest value, so that noise does not fill the plot.
_MIN_SPAN = 0.1

_Format: TypeAlias = Callable[[float], str]


class Series(NamedTuple):
    """`values` are by a period's first day, and `notes` add to their tooltips. `style` names CSS classes."""

    label: str
    style: str
    values: dict[str, float]
    notes: dict[str, str]


class Mark(NamedTuple):
    """A point, or the middle of a bar's top. `bottom` is where the bar ends."""

    x: float
    y: float
    bottom: float
    tooltip: str


class Timeline(NamedTuple):
    title: str
    note: str
    series: list[tuple[Series, list[Mark]]]
    levels: list[tuple[float, str]]
    dates: list[tuple[float, str]]
    bar_width: float | None


class _Axis(NamedTuple):
    levels: list[float]
    form: _Format

    @classmethod
    def spanning(cls, low: float, high: float, form: _Format) -> Self:
        """With a few round levels."""
        span = max(high - low, _MIN_SPAN * high) or 1
        unit = 10.0 ** math.floor(math.log10(span / _MAX_STEPS))
        step = next(unit * own for own in (1, 2, 5, 10) if unit * own * _MAX_STEPS >= span)
        last = max(1, math.ceil(round(high / step, 6)))
        first = min(last - 1, math.floor(round(low / step, 6)))
        return cls([step * count for count in range(first, last + 1)], form)

    def place(self, value: float) -> float:
        return 100 * (self.levels[-1] - value) / (self.levels[-1] - self.levels[0])

    def ticks(self) -> list[tuple[float, str]]:
        return [(self.place(level), self.form(level)) for level in self.levels]


class Calendar:
    """Places periods by their dates, so that those without decisions leave a gap."""

    def __init__(self, starts: Sequence[str], length: str) -> None:
        days = [date.fromisoformat(start) for start in starts]
        counts = [_periods_until(day, length) for day in days]
        self.width = 100 / (counts[-1] - counts[0] + 1)
        self.places = {
            start: (count - counts[0] + 0.5) * self.width for start, count in zip(starts, counts, strict=True)
        }
        self.dates: list[tuple[float, str]] = []
        for day, place in zip(days, self.places.values(), strict=True):
            if not self.dates or place - self.dates[-1][0] >= 100 / _MAX_DATES - 1e-9:
                self.dates.append((place, f"{day:%b %Y}" if length == "month" else f"{day.day} {day:%b}"))

    def lines(
        self,
        title: str,
        note: str,
        series: Sequence[Series],
        form: _Format,
        including: Sequence[float] = (0,),
    ) -> Timeline:
        """The axis spans the values, and those that it is `including`."""
        values = [*including, *(value for own in series for value in own.values.values())]
        axis = _Axis.spanning(min(values), max(values), form)
        marks = [(own, [self._mark(own, start, axis) for start in own.values]) for own in series]
        return Timeline(title, note, marks, axis.ticks(), self.dates, None)

    def bars(self, title: str, note: str, series: Sequence[Series]) -> Timeline:
        """Counts, one series on top of another."""
        totals = (sum(own.values.get(start, 0) for own in series) for start in self.places)
        axis = _Axis.spanning(0, max(_MAX_STEPS, *totals), "{:,.0f}".format)
        below, marks = dict.fromkeys(self.places, 0.0), []
        for own in series:
            marks.append((own, [self._mark(own, start, axis, below[start]) for start in own.values]))
            below |= {start: below[start] + value for start, value in own.values.items()}
        return Timeline(title, note, marks, axis.ticks(), self.dates, min(0.75 * self.width, _MAX_BAR_WIDTH))

    def _mark(self, series: Series, start: str, axis: _Axis, base: float = 0) -> Mark:
        value = series.values[start]
        tooltip = f"{start}, {series.label}: {axis.form(value)} {series.notes.get(start, '')}".rstrip()
        return Mark(self.places[start], axis.place(base + value), axis.place(base), tooltip)


def _periods_until(day: date, length: str) -> int:
    if length == "month":
        return 12 * day.year + day.month
    return day.toordinal() // (7 if length == "week" else 1)
