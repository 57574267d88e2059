"""How a model in a directory is named: NAME, NAME@3 or NAME@alias."""

import re
from typing import NamedTuple

from whyso.errors import InvalidInput, shown

LIVE = "live"
SUFFIX = ".whyso"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_ALIAS = re.compile(r"[A-Za-z][A-Za-z0-9._-]{0,99}")
_VERSION = re.compile(r"[0-9]{1,18}")


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and not text.endswith(SUFFIX)


def is_version(text: str) -> bool:
    return bool(_VERSION.fullmatch(text))


def checked_name(name: str) -> str:
    if not is_name(name):
        raise InvalidInput(
            f"{shown(name)} is not a model name: use up to 100 letters, digits, '.', '_' and '-', "
            f"start with a letter or digit, and do not end in {SUFFIX}."
        )
    return name


def checked_alias(alias: str) -> str:
    if not _ALIAS.fullmatch(alias):
        raise InvalidInput(
            f"{shown(alias)} is not an alias: use up to 100 letters, digits, '.', '_' and '-', "
            "and start with a letter."
        )
    return alias


class Reference(NamedTuple):
    name: str
    selector: int | str = LIVE

    @classmethod
    def parse(cls, text: str) -> "Reference":
        name, at, selector = text.partition("@")
        checked_name(name)
        if not at:
            return cls(name)
        return cls(name, int(selector) if is_version(selector) else checked_alias(selector))

    def __str__(self) -> str:
        return f"{self.name}@{self.selector}"
