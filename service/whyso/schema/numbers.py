"""Numbers as people read them."""

import math

_LARGEST_EXACT_WHOLE = 2**53
_NEAR_THE_MIDDLE = 0.05


def plain_number(number: float) -> int | float:
    """The same number, without a needless `.0`."""
    return int(number) if abs(number) < _LARGEST_EXACT_WHOLE and number == int(number) else float(number)


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(plain_number(number))


def short_threshold(below: float, above: float) -> float:
    """A short decimal near the middle of a gap, such that `below <= threshold < above`.

    >>> short_threshold(95, 100), short_threshold(0.1234, 0.9)
    (97.5, 0.5)
    """
    below, above = float(below), float(above)
    middle = below / 2 + above / 2
    slack = _NEAR_THE_MIDDLE * above - _NEAR_THE_MIDDLE * below
    if abs(middle) <= slack and below <= 0 < above:
        return 0.0
    for digits in range(1, 18):
        candidate = float(f"{middle:.{digits}g}")
        if math.fabs(candidate - middle) <= slack and below <= candidate < above:
            return candidate
    return below
