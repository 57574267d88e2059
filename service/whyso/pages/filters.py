"""How the pages write names and numbers."""

import json

from whyso.schema import number_text
from whyso.text import quoted


def visible(text: str) -> str:
    """A name as it is, unless a page would hide part of it."""
    return text if text.isprintable() and text and text == text.strip() else quoted(text)


def exact(value: object) -> str:
    """A value for the script to read back. HTML alone would change line breaks and NULs."""
    return json.dumps(value)


def moment(time: str) -> str:
    """A time in UTC and ISO 8601, to the minute."""
    return f"{time[:16].replace('T', ' ')} UTC"


def percent(share: float | None) -> str:
    return "\N{EN DASH}" if share is None else f"{share:.1%}"


def figure(number: float, form: str = ".4g") -> str:
    """Rounded for a chart, with no exponent at everyday sizes."""
    if abs(number) >= 1e4:
        form = ".0f" if abs(number) < 1e12 else ".3g"
    return format(number + 0.0, form).replace("-", "\N{MINUS SIGN}")


def approximate(number: float) -> str:
    """To six digits, or to a whole number, and marked if that changed it."""
    short = float(f"{number:.6g}") if abs(number) < 1e6 else round(number)
    return ("" if short == number else "\N{ALMOST EQUAL TO}") + number_text(short)
