"""The roles that the user assigns to a training table's columns."""

from dataclasses import dataclass, replace
from typing import Any

from whyso.errors import InvalidInput, shown
from whyso.tables.names import Names

_LISTS = ("nominal", "numeric", "ignore", "required", "fixed")
_COMPATIBLE_ROLES = (
    {"nominal", "required", "fixed"},
    {"numeric", "required", "fixed"},
    {"ignore", "fixed"},
    {"numeric", "weight"},
)


@dataclass(frozen=True)
class Roles:
    target: str | None = None
    weight: str | None = None
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    keep_case: bool = False


def resolve_roles(roles: Roles, target: str, names: Names, *, regression: bool) -> Roles:
    """Returns the roles with the table's spelling of each name. Refuses roles that conflict."""
    given = {flag: getattr(roles, flag) for flag in _LISTS} | {"weight": filter(None, [roles.weight])}
    found = {flag: tuple(names.require(name, f"for --{flag}") for name in given[flag]) for flag in given}
    found["target"] = (target,)
    compatible = (*_COMPATIBLE_ROLES, {"numeric" if regression else "nominal", "target"})
    if target in found["numeric"] and not regression:
        raise InvalidInput(f"To predict {shown(target)} as a number, use --algorithm cart-regression.")
    for name in dict.fromkeys(name for chosen in found.values() for name in chosen):
        flags = {flag for flag, chosen in found.items() if name in chosen}
        if not any(flags <= allowed for allowed in compatible):
            raise InvalidInput(f"The column {shown(name)} cannot be both --{' and --'.join(sorted(flags))}.")
    lists: dict[str, Any] = {flag: found[flag] for flag in _LISTS}
    return replace(roles, target=target, weight=next(iter(found["weight"]), None), **lists)
