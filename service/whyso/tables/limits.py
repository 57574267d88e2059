"""Size limits for training tables, so that an oversized one fails at once."""

from whyso.errors import TooLarge, shown

MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000
MAX_WEIGHT = 1e12
MAX_CATEGORIES = 10_000


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise TooLarge(f"The table has {count:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_classes(target: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise TooLarge(
            f"The target {shown(target)} has {count:,} classes, and the limit is {MAX_CLASSES:,}; "
            "for a numeric target, use the algorithm cart-regression."
        )


def check_categories(column: str, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise TooLarge(
            f"The column {shown(column)} has {count:,} categories, and the limit is {MAX_CATEGORIES:,}; "
            "group them, or leave the column out."
        )
