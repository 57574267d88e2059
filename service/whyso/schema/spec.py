"""The column spec: what users know about their columns, from a TOML file or a dict."""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np

from whyso.errors import InvalidInput, listed, shown, suggestion
from whyso.schema.derived import Derived, bound_to, read_derived, source_kinds, with_derived
from whyso.schema.features import KIND_WORDS, Feature, FeatureKind, Monotone, Schema
from whyso.schema.types import UnseenChoice
from whyso.schema.vocabulary import Vocabulary

SpecSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class ColumnSpec(msgspec.Struct, frozen=True):
    """One `[columns.NAME]` table. None means that it does not say."""

    label: str | None = None
    kind: FeatureKind | None = None
    ignore: bool | None = None
    required: bool | None = None
    missing: tuple[float | str, ...] = ()
    min: float | None = None
    max: float | None = None
    monotone: Monotone | None = None
    bins: tuple[float, ...] = ()
    change: Literal["up", "down", "never"] | None = None
    code: str | None = None
    reason: str | None = None
    unseen: UnseenChoice | None = None

    @property
    def numeric(self) -> bool:
        """Whether it says so, or says what only numbers can have."""
        bounded = self.min is not None or self.max is not None
        return self.kind == "numeric" or (not self.kind and bool(bounded or self.monotone or self.bins))

    def applied_to(self, feature: Feature) -> Feature:
        """Only an import or written rules can contradict the spec: a table is read as it says."""
        subject = f"In the spec, {shown(feature.name)}"
        if feature.open and self.unseen not in (None, "other"):
            raise InvalidInput(f'{subject} has unseen = "{self.unseen}", but the model takes any category.')
        if self.kind not in (None, feature.kind):
            raise InvalidInput(f"{subject} is {self.kind}, but the model takes it as {feature.kind}.")
        if feature.required and self.required is False:
            raise InvalidInput(f"{subject} has required = false, but the model refuses a null in it.")
        return replace(
            feature,
            label=self.label,
            required=feature.required or bool(self.required),
            missing=self.missing,
            min=self.min,
            max=self.max,
            monotone=self.monotone,
            bins=self.bins,
            fixed=self.change == "never",
            change=None if self.change == "never" else self.change,
            code=self.code,
            reason=self.reason,
            ignored=bool(self.ignore),
            unseen=self.unseen,
        )


# What each key takes, in the words of a refusal.
_TAKES = {
    "label": "text",
    "kind": '"numeric", "nominal" or "date"',
    "ignore": "true or false",
    "required": "true or false",
    "missing": "a list of numbers or texts, such as [-999]",
    "min": "a number",
    "max": "a number",
    "monotone": '"increasing" or "decreasing"',
    "bins": "a list of numbers, such as [20, 50]",
    "change": '"up", "down" or "never"',
    "code": 'text, such as "R07"',
    "reason": "text",
    "unseen": '"error", "missing" or "other"',
}
_TABLES = ("columns", "derived")
_TYPES = {own.name: own.type for own in msgspec.structs.fields(ColumnSpec)}


@dataclass(frozen=True)
class Spec:
    columns: Mapping[str, ColumnSpec] = field(default_factory=dict)
    derived: Derived = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, column in self.columns.items():
            if self.leaves_out(name) and (column.kind or column.required):
                other = column.kind or "required"
                raise InvalidInput(f"The column {shown(name)} cannot be both ignored and {other}.")

    @classmethod
    def of(cls, source: SpecSource | None) -> "Spec":
        """Reads a TOML file, or the same as a dict."""
        if source is None:
            return cls()
        given = _read(Path(source)) if isinstance(source, str | os.PathLike) else source
        if not isinstance(given, Mapping):
            raise InvalidInput(f"The spec must be a path or a dict, not {shown(given)}.")
        for key in given:
            if key not in _TABLES:
                raise InvalidInput(
                    f"The spec has the unknown key {shown(key)}{suggestion(str(key), _TABLES)}; "
                    "describe each column under [columns.NAME], and computed ones under [derived]."
                )
        if not isinstance(columns := given.get("columns", {}), Mapping):
            raise InvalidInput("The spec's 'columns' must hold a table for each column: [columns.NAME].")
        described = {str(name): _column(str(name), keys) for name, keys in columns.items()}
        return cls(described, read_derived(given.get("derived", {})))

    def __getitem__(self, name: str) -> ColumnSpec:
        return self.columns.get(name, ColumnSpec())

    @cached_property
    def sources(self) -> Mapping[str, FeatureKind]:
        """The names that derived features read, and what each must hold."""
        return source_kinds(self.derived)

    def leaves_out(self, name: str) -> bool:
        """A column that is ignored is still read if a derived feature needs it."""
        return bool(self[name].ignore) and name not in self.sources and name not in self.derived

    def for_columns(self, names: Sequence[str], holder: str = "the table", advice: str = "") -> "Spec":
        """The spec with each name as `names` spells it, and with the kinds that its other keys imply.

        Refuses a column that is not among the names.
        """
        derived = bound_to(self.derived, names, holder)
        names = [*names, *derived]
        vocabulary, columns = Vocabulary(names), {}
        for name, column in self.columns.items():
            if (place := vocabulary.find(name)) is None:
                raise InvalidInput(
                    f"There is no column {shown(name)} for the spec{suggestion(name, names)}; "
                    f"{holder} has {listed(names, most=12) or 'none'}.{advice}"
                )
            if names[place] in columns:
                raise InvalidInput(f"The spec describes the column {shown(names[place])} twice.")
            implied = "nominal" if column.unseen and not column.ignore else None
            columns[names[place]] = msgspec.structs.replace(column, kind=column.kind or implied)
        for name, kind in (source_kinds(derived) | dict.fromkeys(derived, "numeric")).items():
            column = columns.get(name, ColumnSpec())
            if column.kind and column.kind != kind:
                raise InvalidInput(
                    f"In the spec, {shown(name)} is {column.kind}, but [derived] needs {KIND_WORDS[kind]}."
                )
            columns[name] = msgspec.structs.replace(column, kind=kind)
        return Spec(columns, derived)

    def for_model(self, schema: Schema) -> tuple["Spec", Schema]:
        """As `for_columns`, where there is no table. An ignored column joins those that records may carry."""
        names = [name for name in (*schema.positions, *schema.other_columns) if name not in self.derived]
        for name in self.derived.keys() - schema.positions.keys() - self.sources.keys():
            if near := suggestion(name, set(names) - self.sources.keys()):
                raise InvalidInput(f"The model does not read the derived feature {shown(name)}{near}.")
        known = Vocabulary([*names, *self.derived])
        sources = [name for name in self.sources if known.find(name) is None]
        added = [name for name in self.columns if self.leaves_out(name) and known.find(name) is None]
        advice = " If records carry it all the same, give it ignore = true."
        spec = self.for_columns([*names, *sources, *added], "the model", advice)
        for name in schema.positions:
            if spec[name].ignore:
                raise InvalidInput(f"In the spec, {shown(name)} has ignore = true, but the model reads it.")
        others = (name for name in (*schema.other_columns, *added) if name not in spec.sources)
        return spec, replace(schema, other_columns=tuple(others))

    def applied_to(
        self, schema: Schema, positive: str | None = None, threshold: float | None = None
    ) -> Schema:
        """The names must be the schema's own. A feature that turns out to be derived moves to the end."""
        features = tuple(
            self[own.name].applied_to(own) for own in with_derived(schema.features, self.derived)
        )
        if positive is None and any(feature.monotone or feature.code for feature in features):
            threshold = None  # It would choose the rarer class, and these need one that is named.
        return replace(schema, features=features, target=schema.target.with_positive(positive, threshold))


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"The spec {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"The spec {path} is not UTF-8 text; save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The spec {path} is not valid TOML: {error}.") from None


def _column(name: str, keys: object) -> ColumnSpec:
    subject = f"In the spec, {shown(name)}"
    if not isinstance(keys, Mapping):
        raise InvalidInput(f"{subject} must be a table of keys, under [columns.NAME], not {shown(keys)}.")
    values = {}
    for key, given in keys.items():
        value = _plain(given)
        if key not in _TYPES:
            # TOML reads [columns.loan.amount] as a table within a table.
            dotted = f' If the column is {name}.{key}, write [columns."{name}.{key}"].'
            raise InvalidInput(
                f"{subject} has the unknown key {shown(key)}{suggestion(str(key), _TYPES)}; "
                f"the keys are {', '.join(_TYPES)}.{dotted if isinstance(value, Mapping) else ''}"
            )
        try:
            values[key] = msgspec.convert(value, _TYPES[key])
        except msgspec.ValidationError:
            raise InvalidInput(f"{subject} has {key} = {shown(value)}; it takes {_TAKES[key]}.") from None
    return ColumnSpec(**values)


def _plain(value: object) -> object:
    """A dict may hold NumPy's numbers, such as quantiles for `bins`."""
    if isinstance(value, date):  # TOML reads a sentinel such as 1900-01-01 as a date.
        return value.isoformat()
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
