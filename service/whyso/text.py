"""Names, counts and tables as plain text."""

import json
import math
import re
from collections.abc import Sequence

from rich.cells import cell_len


def aligned(lines: Sequence[Sequence[str]], alignment: str) -> str:
    """Cells in columns, each aligned by its character of `alignment`, < or >. Nothing is cut or wrapped."""
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return cell + gap if side == "<" else gap + cell

    return "\n".join("  ".join(map(padded, line, widths, alignment)).rstrip() for line in lines)


# A word never opens with a bracket or another kind of quote, which its writer would take for syntax.
BARE_WORD = re.compile(r'(?![(\'\u2018\u201c\u201e])[^\s"{},:#<>=!]+')

KEYWORDS = frozenset({"if", "and", "then", "else", "in", "not", "is", "missing", "vote", "votes"})
_MAX_DECIMALS = 6
_PLURALS = {"class": "classes", "leaf": "leaves"}


def quoted(text: str) -> str:
    """A name or value, in double quotes if it needs them. Control characters are always escaped."""
    if not text.isprintable():
        return json.dumps(text).replace("\x7f", "\\u007f")
    if BARE_WORD.fullmatch(text) and text.lower() not in KEYWORDS:
        return text
    return json.dumps(text, ensure_ascii=False)


def printable(text: object) -> str:
    """Drops control characters, with which a server's or a file's text could steer a terminal."""
    return "".join(filter(str.isprintable, str(text)))


def with_article(noun: str) -> str:
    return f"{'an' if noun.startswith(tuple('aeiou')) else 'a'} {noun}"


def counted(count: float, noun: str) -> str:
    """A count with its noun. Rows may be counted in fractions, when they are weighted or shared out."""
    number = f"{count:,.1f}".removesuffix(".0")
    return f"{number} {noun if number == '1' else _PLURALS.get(noun, noun + 's')}"


def share_text(share: float) -> str:
    """A percentage with one decimal, or more where a small share needs them.

    >>> share_text(0.1234), share_text(0.00023), share_text(0)
    ('12.3%', '0.023%', '0.0%')
    """
    decimals = 1 if not 0 < share < 0.01 else min(-1 - math.floor(math.log10(share)), _MAX_DECIMALS)
    return f"{share:.{decimals}%}"
