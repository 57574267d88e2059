"""ARFF, the format of Weka."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import arff

from whyso.errors import InvalidInput, shown
from whyso.tables.names import Names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.text import encoding_of, lines_of
from whyso.tables.table import Chunk, Table, chunks_of

_DECLARATION = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*?)\s*$""", re.IGNORECASE)
# The library has no dates, and truncates an `integer`, which in ARFF may be any number.
_READ_AS = {"date": "string", "integer": "numeric"}


def read(file: BinaryIO, _wanted: Collection[str], reading: ReadOptions) -> Table:
    lines = _Lines(lines_of(file, encoding_of(file, reading)))
    with lines.locating_errors():
        content = arff.load(lines, return_type=arff.DENSE_GEN)
    names = Names(lines.names)
    kinds = zip(names, (kind for _, kind in content["attributes"]), strict=True)
    categorical = frozenset(name for name, kind in kinds if isinstance(kind, list))
    return Table(names, _chunks(content["data"], lines, names), categorical=categorical)


class _Lines:
    """Feeds lines to the library, and tracks the line number for error messages."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._text = ""
        self.number = 0
        self.names: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        self._text = next(self._lines).strip()
        self.number += 1
        if declared := _DECLARATION.match(self._text):
            name, kind = declared.groups()
            # The library would read a quoted name up to the last quote on the line.
            self.names.append(name[1:-1] if name[0] in "'\"" else name)
            return f"@attribute at{self.number} {_READ_AS.get(kind.partition(' ')[0].lower(), kind)}"
        return self._text

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        try:
            yield
        except InvalidInput:
            raise
        except (arff.ArffException, ValueError, IndexError) as error:
            undeclared = isinstance(error, arff.BadNominalValue)
            problem = "has a category that is not declared" if undeclared else "is not valid ARFF"
            raise InvalidInput(f"Line {self.number} {problem}: {shown(self._text)}.") from None


def _chunks(data: Iterable[list[object]], lines: _Lines, names: Names) -> Iterator[Chunk]:
    with lines.locating_errors():
        yield from chunks_of(names, ((lines.number, row) for row in data))
