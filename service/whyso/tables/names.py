"""A table's column names, and lookup by the name that a user typed."""

from collections import Counter
from collections.abc import Iterable, Iterator

from whyso.errors import InvalidInput, listed, shown, suggestion
from whyso.schema import Vocabulary
from whyso.schema.vocabulary import composed, folded
from whyso.tables.limits import check_columns


def clean_text(text: str) -> str:
    """Removes invisible differences: outer spaces, padding, and how accents are encoded."""
    return composed(text.strip("\0\ufeff\u200b").strip())


def count_names(cells: Iterable[str], wanted: Iterable[str]) -> int:
    """Counts the wanted names among the cells, to recognise a header."""
    return len({folded(clean_text(name)) for name in wanted} & {folded(clean_text(cell)) for cell in cells})


class Names:
    """`advice` is appended to the error for an unknown name, and suggests other read options."""

    def __init__(self, header: Iterable[str], advice: str = "") -> None:
        cleaned = list(map(clean_text, header))
        check_columns(len(cleaned))
        self._names = [name or f"column {position}" for position, name in enumerate(cleaned, start=1)]
        self.unnamed = frozenset(self._names) - frozenset(cleaned)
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
        position = self._vocabulary.find(clean_text(name))
        return None if position is None else self._names[position]

    def require(self, name: str, purpose: str) -> str:
        if (found := self.find(name)) is None:
            raise InvalidInput(
                f"There is no column {shown(name)} {purpose}{suggestion(name, self)}; "
                f"the table has {listed(self._names, most=12)}.{self._advice}"
            )
        return found
