"""The largest tables that training takes on. Past these, a refusal is kinder than a wait."""

from whyso.errors import TooLarge, shown

MOST_COLUMNS = 10_000
MOST_CLASSES = 1_000
MOST_CATEGORIES = 10_000


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise TooLarge(f"The table has {count:,} columns, and the limit is {MOST_COLUMNS:,}.")


def check_classes(target: str, count: int) -> None:
    if count > MOST_CLASSES:
        raise TooLarge(
            f"The target {shown(target)} has {count:,} classes, and the limit is {MOST_CLASSES:,}; "
            "for a numeric target, use the algorithm cart-regression."
        )


def check_categories(column: str, count: int) -> None:
    if count > MOST_CATEGORIES:
        raise TooLarge(
            f"The column {shown(column)} has {count:,} categories, and the limit is {MOST_CATEGORIES:,}; "
            "group them, or leave the column out."
        )
