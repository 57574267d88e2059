"""A table's column names, and lookup by the name that a user typed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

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
    """`advice` is appended to the error for an unknown name, and suggests other read options.

    Columns may share a name as long as none of them is used. The later ones are known as "note (2)" and so
    on, and `written` maps each column to the name in the file.
    """

    def __init__(self, header: Iterable[str], advice: str = "") -> None:
        cleaned = list(map(clean_text, header))
        check_columns(len(cleaned))
        written = [name or f"column {position}" for position, name in enumerate(cleaned, start=1)]
        self._counts = Counter(written)
        self.written: dict[str, str] = {}
        copies = Counter[str]()
        for name in written:
            own = name
            while own in self.written or (own != name and own in self._counts):
                copies[name] += 1
                own = f"{name} ({copies[name] + 1})"
            self.written[own] = name
        self._names = list(self.written)
        self.unnamed = frozenset(own for own, name in zip(self._names, cleaned, strict=True) if not name)
        self._vocabulary = Vocabulary(self._names)
        self._advice = advice

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def find(self, name: str) -> str | None:
        position = self._vocabulary.find(clean_text(name))
        return None if position is None else self._names[position]

    def require(self, name: str, purpose: str, *, may_repeat: bool = False) -> str:
        if (found := self.find(name)) is None:
            raise self._absent([name], purpose)
        if not may_repeat:
            self.check_single(found)
        return found

    def require_all(self, names: Sequence[str], purpose: str) -> list[str]:
        if absent := [name for name in names if self.find(name) is None]:
            raise self._absent(absent, purpose)
        return [self.require(name, purpose) for name in names]

    def check_single(self, column: str, remedy: str = "") -> None:
        if (count := self._counts[name := self.written[column]]) > 1:
            raise InvalidInput(
                f"{count} columns are named {shown(name)}; rename or remove the others{remedy}."
            )

    def _absent(self, names: Sequence[str], purpose: str) -> InvalidInput:
        others = f", nor {listed(names[1:])}" if names[1:] else ""
        return InvalidInput(
            f"There is no column {shown(names[0])} {purpose}{suggestion(names[0], self)}{others}; "
            f"the table has {listed(self._names, most=12)}.{self._advice}"
        )
