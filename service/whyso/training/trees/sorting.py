"""Radix sort of indices by small integer keys. An entry is `key << KEY_SHIFT | index`."""

from whyso.schema import Ints
from whyso.training.compiled import inlined

KEY_SHIFT = 32
INDEX_MASK = (1 << KEY_SHIFT) - 1

_DIGIT_BITS = 8
DIGITS = 1 << _DIGIT_BITS
_MAX_INSERTION_SORT = 40


@inlined
def sort_entries(entries: Ints, count: int, largest_key: int, spare: Ints, starts: Ints) -> None:
    if count <= _MAX_INSERTION_SORT:
        for end in range(1, count):
            entry, i = entries[end], end
            while i and entries[i - 1] > entry:
                entries[i] = entries[i - 1]
                i -= 1
            entries[i] = entry
        return
    shift = KEY_SHIFT
    while largest_key > 0:
        for digit in range(DIGITS):
            starts[digit] = 0
        for i in range(count):
            starts[entries[i] >> shift & DIGITS - 1] += 1
        start = 0
        for digit in range(DIGITS):
            starts[digit], start = start, start + starts[digit]
        for i in range(count):
            digit = entries[i] >> shift & DIGITS - 1
            spare[starts[digit]] = entries[i]
            starts[digit] += 1
        for i in range(count):
            entries[i] = spare[i]
        shift += _DIGIT_BITS
        largest_key >>= _DIGIT_BITS
