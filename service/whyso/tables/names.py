"""A table's column names, and how a name that someone gives finds its column."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from whyso.errors import InvalidInput, listed, shown, suggestion
from whyso.schema.vocabulary import Vocabulary, folded
from whyso.tables.limits import check_columns


def tidied(text: str) -> str:
    """Without what nobody can see: outer spaces, padding, and the way that accents are stored."""
    return unicodedata.normalize("NFC", text.strip("\0\ufeff\u200b").strip())


def count_named(cells: Iterable[str], wanted: Iterable[str]) -> int:
    """How many of the wanted names are among the cells, which is how a header is known."""
    return len({folded(tidied(name)) for name in wanted} & {folded(tidied(cell)) for cell in cells})


class Names:
    """`advice` follows the refusal of an unknown name, and says how else the file might be read."""

    def __init__(self, header: Iterable[str], advice: str = "") -> None:
        written = list(map(tidied, header))
        check_columns(len(written))
        self._names = [name or f"column {place}" for place, name in enumerate(written, start=1)]
        self.unnamed = frozenset(self._names) - frozenset(written)
        for name, count in Counter(self._names).items():
            if count > 1:
                raise InvalidInput(f"{count} columns are named {shown(name)}; rename or remove the others.")
        self._vocabulary = Vocabulary(self._names)
        self._advice = advice

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def find(self, name: str) -> str | None:
        place = self._vocabulary.find(tidied(name))
        return None if place is None else self._names[place]

    def require(self, name: str, purpose: str) -> str:
        if (found := self.find(name)) is None:
            raise InvalidInput(
                f"There is no column {shown(name)} {purpose}{suggestion(name, self)}; "
                f"the table has {listed(self._names, most=12)}.{self._advice}"
            )
        return found
