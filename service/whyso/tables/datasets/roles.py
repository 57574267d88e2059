"""The roles that the user assigns to a training table's columns: a spec, and flags that are short for one."""

from dataclasses import dataclass, field

from msgspec import structs

from whyso.errors import InvalidInput, shown
from whyso.schema.spec import ColumnSpec, Spec
from whyso.tables.names import Names

# What each flag says in the spec's terms.
_SHORTHAND: dict[str, tuple[str, str | bool]] = {
    "nominal": ("kind", "nominal"),
    "numeric": ("kind", "numeric"),
    "ignore": ("ignore", True),
    "required": ("required", True),
    "fixed": ("change", "never"),
}
# Each names one column that is not a feature.
_SINGLE_ROLES = ("weight", "group", "time")
_COMPATIBLE_ROLES = (
    {"nominal", "required", "fixed"},
    {"numeric", "required", "fixed"},
    {"ignore", "fixed"},
    {"numeric", "weight"},
    {"ignore", "nominal", "group"},
    {"ignore", "numeric", "time"},
)


@dataclass(frozen=True)
class Roles:
    """`assumed` has the kinds and sentinels of columns that the table may have, where nothing else says."""

    target: str | None = None
    weight: str | None = None
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    keep_case: bool = False
    spec: Spec = field(default_factory=Spec)
    positive: str | None = None
    group: str | None = None
    time: str | None = None
    assumed: Spec = field(default_factory=Spec)


def resolve_roles(roles: Roles, target: str, names: Names, *, regression: bool) -> Roles:
    """Returns the roles with the table's spelling of each name, and with the flags folded into the spec."""
    given = {flag: getattr(roles, flag) for flag in _SHORTHAND}
    given |= {flag: filter(None, [getattr(roles, flag)]) for flag in _SINGLE_ROLES}
    found = {
        flag: tuple(names.require(name, f"for --{flag}", may_repeat=flag == "ignore") for name in given[flag])
        for flag in given
    }
    _check_flags(found | {"target": (target,)}, target, regression)
    spec = roles.spec.for_columns(list(names))
    columns = dict(spec.columns)
    for flag in (*_SHORTHAND, "group", "time"):
        for name in found[flag]:
            columns[name] = _with_flag(name, columns.get(name, ColumnSpec()), flag)
    for name, assumed in roles.assumed.columns.items():
        if (own := names.find(name)) and own not in (target, *found["weight"]):
            columns[own] = _with_assumed(columns.get(own, assumed), assumed)
    spec = Spec(columns, spec.derived)
    weight, group, time = (next(iter(found[flag]), None) for flag in _SINGLE_ROLES)
    _check_not_described(spec, target, "target", ColumnSpec(kind="numeric" if regression else "nominal"))
    if weight:
        _check_not_described(spec, weight, "weight", ColumnSpec(kind="numeric"))
    return Roles(
        target, weight, keep_case=roles.keep_case, spec=spec, positive=roles.positive, group=group, time=time
    )


def _check_flags(found: dict[str, tuple[str, ...]], target: str, regression: bool) -> None:
    compatible = (*_COMPATIBLE_ROLES, {"numeric" if regression else "nominal", "target"})
    if target in found["numeric"] and not regression:
        raise InvalidInput(f"To predict {shown(target)} as a number, use --algorithm cart-regression.")
    for name in dict.fromkeys(name for chosen in found.values() for name in chosen):
        flags = {flag for flag, chosen in found.items() if name in chosen}
        if not any(flags <= allowed for allowed in compatible):
            raise InvalidInput(f"The column {shown(name)} cannot be both --{' and --'.join(sorted(flags))}.")


def _with_flag(name: str, column: ColumnSpec, flag: str) -> ColumnSpec:
    # The columns that folds follow are no features either.
    key, value = _SHORTHAND.get(flag, _SHORTHAND["ignore"])
    if (said := getattr(column, key)) not in (None, value):
        written = "false" if said is False else f'"{said}"'
        raise InvalidInput(f"--{flag} {shown(name)} conflicts with the spec, which says {key} = {written}.")
    return structs.replace(column, **{key: value})


def _with_assumed(column: ColumnSpec, assumed: ColumnSpec) -> ColumnSpec:
    if column.ignore:
        return column
    return structs.replace(
        column, kind=column.kind or assumed.kind, missing=column.missing or assumed.missing
    )


def _check_not_described(spec: Spec, name: str, role: str, allowed: ColumnSpec) -> None:
    if name in spec.sources:
        raise InvalidInput(f"A derived feature reads {shown(name)}, which is the {role} and not a feature.")
    if spec[name] not in (ColumnSpec(), allowed):
        raise InvalidInput(f"The spec describes {shown(name)}, which is the {role} and not a feature.")
