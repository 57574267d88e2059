"""A file's bytes as text."""

import codecs
import io
import math
from collections.abc import Iterator
from typing import BinaryIO

from charset_normalizer import from_bytes

from whyso.errors import InvalidInput, TooLarge, shown
from whyso.training.tables.reading import Reading

_SAMPLE_BYTES = 2**20
_LONGEST_LINE = 2**24
# What spreadsheets and databases export. Among all that Python knows, a short file fits too many.
_ENCODINGS = (
    "utf_8 utf_16 utf_16_le utf_16_be utf_32 cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 "
    "cp932 cp949 cp950 gb18030"
)


def encoding_of(file: BinaryIO, reading: Reading) -> str:
    if reading.encoding:
        return reading.encoding
    file.seek(0)
    sample = file.read(_SAMPLE_BYTES)
    whole_lines = sample.rpartition(b"\n")[0] if len(sample) == _SAMPLE_BYTES else sample
    matches = from_bytes(whole_lines, cp_isolation=_ENCODINGS.split(), threshold=math.inf)
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None:
        raise InvalidInput("The file is not text in a usual encoding; see --format and --encoding.")
    if match.encoding != "utf_8":
        reading.tell(f"Reading the text as {match.encoding}; if letters look wrong, give --encoding.")
    return match.encoding


def lines_of(file: BinaryIO, encoding: str) -> Iterator[str]:
    """The file's lines from its start, with their ends."""
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise InvalidInput(f"There is no text encoding {shown(encoding)}; try utf-8 or cp1252.") from None
    try:
        line = text.readline(_LONGEST_LINE).removeprefix("\ufeff")
        while line:
            if len(line) >= _LONGEST_LINE - 1:
                raise TooLarge(f"A line is longer than the limit, {_LONGEST_LINE:,} characters.")
            yield line
            line = text.readline(_LONGEST_LINE)
    except UnicodeError:
        place = _undecodable_line(file, encoding)
        raise InvalidInput(f"Line {place} is not {encoding} text; give the file's --encoding.") from None
    finally:
        if not file.closed:
            text.detach()


def _undecodable_line(file: BinaryIO, encoding: str) -> int:
    file.seek(0)
    line = 1
    try:
        for piece in codecs.iterdecode(file, encoding):
            line += piece.count("\n")
    except UnicodeError:
        pass
    return line
