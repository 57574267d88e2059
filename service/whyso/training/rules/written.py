"""Measures rules that a person wrote on a labelled table. Data never changes what they say."""

from dataclasses import replace

import numpy as np

from whyso.errors import InvalidInput, InvalidRecords, shown, suggestion
from whyso.models.base import Model
from whyso.models.conditions import all_hold
from whyso.models.policy.model import Policy
from whyso.models.rules.model import RuleList
from whyso.schema import Batch, Coded, Column, Feature, Floats, Vocabulary
from whyso.schema.dates import decode_dates
from whyso.schema.types import NotGiven
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rules.statistics import measured


def measured_on(written: RuleList | Policy, data: Dataset) -> RuleList | Policy:
    if isinstance(written, Policy):
        return _measured_policy(written, data)
    as_read = written.schema.features == data.schema.features
    rows = data.rows if as_read else _batch(written, data).rows
    return measured(written.rules, replace(data, schema=written.schema, rows=rows), voting=written.voting)


def _measured_policy(policy: Policy, data: Dataset) -> Policy:
    """It has probabilities only if its outcomes are the data's labels."""
    plain, labels = policy.evaluate(_batch(policy, data)).plain, data.schema.target
    rules = []
    for place, (rule, flat) in enumerate(zip(policy.rules, policy.rule_list.rules, strict=True)):
        covered, decided = all_hold(flat.conditions, plain.batch.rows), plain.fired == place
        counts = data.class_counts(decided)
        rule = replace(
            rule,
            coverage=float(covered.mean()),
            decided=int(decided.sum()),
            label_counts=tuple(counts.tolist()),
        )
        if policy.schema.target == labels:
            accuracy = float((data.labels[covered] == rule.label).mean()) if covered.any() else None
            rule = replace(rule, accuracy=accuracy, probabilities=tuple(labels.smooth(counts).tolist()))
        rules.append(rule)
    inherited = policy.true_labels
    if labels.positive is None and inherited and inherited.classes == labels.classes:
        labels = replace(labels, positive=inherited.positive)
    return replace(policy, rules=tuple(rules), data_labels=labels)


def _batch(model: Model, data: Dataset) -> Batch:
    """The rows as the model takes them from any table."""
    names, columns = Vocabulary([feature.name for feature in data.schema.inputs]), {}
    for feature in model.encoder.features:
        if (position := names.find(feature.name)) is None:
            near = suggestion(feature.name, names.values)
            raise InvalidInput(
                f"The policy's model reads {shown(feature.name)}, which is not in the data{near}."
            )
        columns[feature.name] = _column(data.rows[:, position], data.schema.features[position], feature)
    try:
        return model.derive(model.encoder.columns(columns, len(data), NotGiven.MISSING))
    except InvalidRecords as refusal:
        first = refusal.details[0]
        raise InvalidInput(
            f"In labelled row {first['record'] + 1:,} of the data, {first['message']}"
        ) from None


def _column(values: Floats, read: Feature, wanted: Feature) -> Column:
    if not read.categorical:
        return decode_dates(values) if read.is_date else values
    found = ((text, wanted.vocabulary.find_written(text)) for text in read.values)
    texts = [text if code is None else wanted.values[code] for text, code in found]
    return Coded(np.nan_to_num(values, nan=-1).astype(np.int64), texts)
