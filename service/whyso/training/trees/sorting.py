"""Sorts places by small whole keys, in linear time. An entry is `key << KEY_SHIFT | place`."""

from whyso.schema.types import Ints
from whyso.training.compiled import borrowing

KEY_SHIFT = 32
PLACE_MASK = (1 << KEY_SHIFT) - 1

_DIGIT_BITS = 8
DIGITS = 1 << _DIGIT_BITS
_FEW = 40


@borrowing
def sort_entries(entries: Ints, count: int, largest_key: int, spare: Ints, starts: Ints) -> None:
    if count <= _FEW:
        for end in range(1, count):
            entry, place = entries[end], end
            while place and entries[place - 1] > entry:
                entries[place] = entries[place - 1]
                place -= 1
            entries[place] = entry
        return
    shift = KEY_SHIFT
    while largest_key > 0:
        for digit in range(DIGITS):
            starts[digit] = 0
        for place in range(count):
            starts[entries[place] >> shift & DIGITS - 1] += 1
        start = 0
        for digit in range(DIGITS):
            starts[digit], start = start, start + starts[digit]
        for place in range(count):
            digit = entries[place] >> shift & DIGITS - 1
            spare[starts[digit]] = entries[place]
            starts[digit] += 1
        for place in range(count):
            entries[place] = spare[place]
        shift += _DIGIT_BITS
        largest_key >>= _DIGIT_BITS
