"""The column spec: what users know about their columns, from a TOML file or a dict."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np

from whyso.errors import InvalidInput, listed, shown, suggestion
from whyso.schema.features import Feature, Monotone, Schema
from whyso.schema.vocabulary import Vocabulary

SpecSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class ColumnSpec(msgspec.Struct, frozen=True):
    """One `[columns.NAME]` table. None means that it does not say."""

    label: str | None = None
    kind: Literal["numeric", "nominal"] | None = None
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

    @property
    def numeric(self) -> bool:
        """Whether it says so, or says what only numbers can have."""
        bounded = self.min is not None or self.max is not None
        return self.kind == "numeric" or (not self.kind and bool(bounded or self.monotone or self.bins))

    def applied_to(self, feature: Feature) -> Feature:
        """Only an import or written rules can contradict the spec: a table is read as it says."""
        subject = f"In the spec, {shown(feature.name)}"
        if self.ignore:
            raise InvalidInput(f"{subject} has ignore = true, but the model reads it.")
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
        )


# What each key takes, in the words of a refusal.
_TAKES = {
    "label": "text",
    "kind": '"numeric" or "nominal"',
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
}
_TYPES = {own.name: own.type for own in msgspec.structs.fields(ColumnSpec)}


@dataclass(frozen=True)
class Spec:
    columns: Mapping[str, ColumnSpec] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, column in self.columns.items():
            if column.ignore and (column.kind or column.required):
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
            if key == "derived":
                raise InvalidInput("The spec has [derived], and derived features are not supported.")
            if key != "columns":
                raise InvalidInput(
                    f"The spec has the unknown key {shown(key)}{suggestion(str(key), ['columns'])}; "
                    "describe each column under [columns.NAME]."
                )
        if not isinstance(columns := given.get("columns", {}), Mapping):
            raise InvalidInput("The spec's 'columns' must hold a table for each column: [columns.NAME].")
        return cls({str(name): _column(str(name), keys) for name, keys in columns.items()})

    def __getitem__(self, name: str) -> ColumnSpec:
        return self.columns.get(name, ColumnSpec())

    def for_columns(self, names: Sequence[str], holder: str = "the table", advice: str = "") -> "Spec":
        """The spec with each name as `names` spells it. Refuses a column that is not among them."""
        vocabulary, columns = Vocabulary(names), {}
        for name, column in self.columns.items():
            if (place := vocabulary.find(name)) is None:
                raise InvalidInput(
                    f"There is no column {shown(name)} for the spec{suggestion(name, names)}; "
                    f"{holder} has {listed(names, most=12) or 'none'}.{advice}"
                )
            if names[place] in columns:
                raise InvalidInput(f"The spec describes the column {shown(names[place])} twice.")
            columns[names[place]] = column
        return Spec(columns)

    def for_model(self, schema: Schema) -> tuple["Spec", Schema]:
        """As `for_columns`, where there is no table. An ignored column joins those that records may carry."""
        names = [*schema.positions, *schema.other_columns]
        known = Vocabulary(names)
        added = [name for name in self.columns if self[name].ignore and known.find(name) is None]
        advice = " If records carry it all the same, give it ignore = true."
        spec = self.for_columns([*names, *added], "the model", advice)
        return spec, replace(schema, other_columns=(*schema.other_columns, *added))

    def applied_to(
        self, schema: Schema, positive: str | None = None, threshold: float | None = None
    ) -> Schema:
        """The names must be the schema's own."""
        features = tuple(self[feature.name].applied_to(feature) for feature in schema.features)
        if positive is None and any(feature.monotone or feature.code for feature in features):
            threshold = None  # It would choose the rarer class, and these need one that is named.
        return replace(schema, features=features, target=schema.target.with_positive(positive, threshold))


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
        if key == "unseen" or (key, value) == ("kind", "date"):
            raise InvalidInput(f"{subject} has {key} = {shown(value)}, which is not supported.")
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
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
