"""Text that compiles, or nearly does, but is probably not what its writer meant."""

from collections.abc import Iterable, Iterator

from whyso.errors import shown
from whyso.rulelang.lexer import Token
from whyso.rulelang.syntax import ConditionNode, RuleListNode
from whyso.schema import Schema
from whyso.schema.expressions import Call, ExpressionError, columns_read, nodes, parse_expression
from whyso.schema.vocabulary import folded
from whyso.text import quoted

_SHORTEST_WITH_A_WRONG_LETTER = 4
_LONGEST = 100


def slips(
    written: RuleListNode, schemas: Iterable[Schema] = (), *, all_columns: bool = False
) -> Iterator[str]:
    """Warns of a value that names a column, and of a name that is a formula. Quotes say that it is meant.

    The `schemas` are those of the data and the models. Unless they have `all_columns`, names are guessed.
    """
    features = [feature for schema in schemas for feature in schema.features]
    real = {name for schema in schemas for name in (*schema.positions, *schema.other_columns)}
    real.update(let.name.text for let in written.lets)
    named = real | {name.text for condition in written.conditions for name in condition.names}
    categories = {feature.name: feature.vocabulary for feature in features}
    for condition in written.conditions:
        name = condition.name
        if name.text not in real and _is_bare(name) and (formula := _formula(name.text, named)):
            yield name.remark(
                f"{shown(name.text)} is taken as one column's name; to compute it, "
                f"write LET value = {formula} before the rules, and test value"
            )
        if (value := _lone_word(condition)) is None:
            continue
        is_category = name.text in categories and categories[name.text].find(value.text) is not None
        if not is_category and (value.text in named or (not all_columns and _akin(name.text, value.text))):
            yield value.remark(
                f"{shown(value.text)} is taken as a value; to compare with the column of that name, "
                f"write {quoted(name.text)} {condition.op} COLUMN {quoted(value.text)}"
            )


def _is_bare(token: Token) -> bool:
    return token.source == token.text


def _lone_word(condition: ConditionNode) -> Token | None:
    if condition.op.endswith("in") or not condition.values:
        return None
    value = condition.values[0]
    return value if _is_bare(value) and value.number is None and value.text != condition.name.text else None


def _akin(name: str, value: str) -> bool:
    """As billing_state and shipping_state are."""
    ours, theirs = name.split("_"), value.split("_")
    return min(len(ours), len(theirs)) > 1 and (ours[0] == theirs[0] or ours[-1] == theirs[-1])


def _formula(name: str, columns: set[str]) -> str | None:
    if name.isidentifier():
        return None
    try:
        expression = parse_expression(name)
    except ExpressionError:
        return None
    functions = {node.function for node in nodes(expression) if isinstance(node, Call)}
    # Many names have hyphens, such as capital-gain.
    hyphenated = functions == {"-"} and not columns.issuperset(columns_read(expression))
    return str(expression) if functions and columns_read(expression) and not hyphenated else None


def near_misses(texts: Iterable[str], known: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each text with a known name that differs only in case, or by one letter added, lost, wrong or swapped.

    Digits tell codes apart, so M1042 is no misspelling of M1043; nor is NY of NV.
    """
    # Two such names are the same once each has lost a letter, so a long block list need not meet every name.
    by_remnant: dict[str, list[str]] = {}
    for name in known:
        for remnant in _remnants(name):
            by_remnant.setdefault(remnant, []).append(name)
    for text in texts:
        candidates = (name for remnant in _remnants(text) for name in by_remnant.get(remnant, ()))
        if (
            near := next((name for name in candidates if _near(folded(text), folded(name))), None)
        ) is not None:
            yield text, near


def _remnants(text: str) -> list[str]:
    whole = folded(text)
    letters = (place for place, character in enumerate(whole) if not character.isdigit())
    return (
        [whole, *(whole[:place] + whole[place + 1 :] for place in letters)] if len(whole) <= _LONGEST else []
    )


def _near(ours: str, theirs: str) -> bool:
    longest = max(len(ours), len(theirs))
    while ours and theirs and ours[0] == theirs[0]:
        ours, theirs = ours[1:], theirs[1:]
    while ours and theirs and ours[-1] == theirs[-1]:
        ours, theirs = ours[:-1], theirs[:-1]
    if any(map(str.isdigit, ours + theirs)):
        return False
    if len(ours) == len(theirs) == 1:
        return longest >= _SHORTEST_WITH_A_WRONG_LETTER
    swapped = len(ours) == 2 and ours == theirs[::-1]
    return ours == theirs or (longest > 2 and (swapped or len(ours + theirs) == 1))
