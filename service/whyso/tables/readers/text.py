"""Decodes a file into lines of text."""

import codecs
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import BinaryIO, TextIO

import chardet

from whyso.errors import InvalidInput, TooLarge, shown
from whyso.tables.read_options import ReadOptions

_SAMPLE_BYTES = 2**20
_SMALL_BLOCK = 2**13
_MAX_LINE_LENGTH = 2**24
_FORMS_OF_UTF_8 = {"ascii", "utf-8", "utf-8-sig"}


def encoding_of(file: BinaryIO, reading: ReadOptions) -> str:
    if reading.encoding:
        return reading.encoding
    file.seek(0)
    encoding = chardet.detect(
        file.read(_SAMPLE_BYTES),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=_SAMPLE_BYTES,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InvalidInput("The file is not text in a usual encoding; see --format and --encoding.")
    if encoding in _FORMS_OF_UTF_8:
        return "utf-8"
    reading.notify(f"Reading the text as {encoding}; if letters look wrong, give --encoding.")
    return encoding


@contextmanager
def decoded(file: BinaryIO, encoding: str) -> Iterator[TextIO]:
    """The file's text from the start, with its own line endings."""
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise InvalidInput(f"There is no text encoding {shown(encoding)}; try utf-8 or cp1252.") from None
    try:
        yield text
    except UnicodeError:
        number = _undecodable_line(file, encoding)
        raise InvalidInput(f"Line {number} is not {encoding} text; give the file's --encoding.") from None
    finally:
        if not file.closed:
            text.detach()


def blocks_of(file: BinaryIO, encoding: str, size: int = _SMALL_BLOCK) -> Iterator[str]:
    """The text in pieces of whole lines, each of at least `size` characters but the last."""
    with decoded(file, encoding) as text:
        start = text.read(1).removeprefix("\ufeff")
        while start := start + text.read(size):
            rest = text.readline(_MAX_LINE_LENGTH)
            if len(rest) + len(start) - start.rfind("\n") >= _MAX_LINE_LENGTH:
                raise TooLarge(f"A line is longer than the limit, {_MAX_LINE_LENGTH:,} characters.")
            yield start + rest
            start = ""


def lines_in(blocks: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(block, newline="") for block in blocks)


def lines_of(file: BinaryIO, encoding: str) -> Iterator[str]:
    return lines_in(blocks_of(file, encoding))


def _undecodable_line(file: BinaryIO, encoding: str) -> int:
    file.seek(0)
    line = 1
    try:
        for piece in codecs.iterdecode(file, encoding):
            line += piece.count("\n")
    except UnicodeError:
        pass
    return line
