"""A saved model's summary: what it is, its scores, its description and its features."""

from whyso.cli.scores import card_scores_text
from whyso.explain.descriptions import model_text, spec_text
from whyso.models.base import Model
from whyso.models.policy.model import Policy, label_rates
from whyso.models.policy.rule import PolicyRule
from whyso.models.registry import kind_named
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import Rule
from whyso.rulelang.analysis import analyse, analyse_policy, dead_rules_text, findings_text
from whyso.rulelang.printer import commented
from whyso.schema import Feature, Json, Schema, Target, number_text
from whyso.store.repository.stored_model import StoredModel
from whyso.text import aligned, counted, quoted

_MAX_VALUES = 12


def summary_text(stored: StoredModel) -> str:
    """Around a rule list, all the rest is comment, so that the whole text compiles."""
    model = stored.model
    heading = f"{_headline(stored)}\n{_target(model.schema.target)}"
    opening = [heading, card_scores_text(stored.card, model.schema.target)]
    details = [_features(model), _spec(model.schema)]
    if isinstance(model, RuleList | Policy):
        opening = list(map(commented, opening))
        details = list(map(commented, [_findings(model), *details]))
    return "\n\n".join(filter(None, [*opening, model_text(model), *details]))


def summary_json(stored: StoredModel) -> Json:
    from whyso.api.v1.metadata import metadata  # marshmallow would slow every command's start.

    model = stored.model
    summary = metadata(stored) | {"text": model_text(model)}
    if isinstance(model, RuleList):
        summary["rules"] = [_rule_json(rule, model.schema) for rule in model.rules]
        summary["analysis"] = analyse(model)
    if isinstance(model, Policy):
        summary["rules"] = [_policy_rule_json(rule, model) for rule in model.rules]
        summary["analysis"] = analyse_policy(model)
        summary["outcomes"] = _outcomes_json(model)
    return summary


def _findings(model: RuleList | Policy) -> str:
    return (
        dead_rules_text(analyse_policy(model)) if isinstance(model, Policy) else findings_text(analyse(model))
    )


def _policy_rule_json(rule: PolicyRule, policy: Policy) -> Json:
    schema, labels = policy.schema, policy.data_labels
    described = _rule_json(rule, schema)
    described["conditions"] += [comparison.as_json(schema) for comparison in rule.comparisons]
    return described | {
        "code": rule.code,
        "code_text": rule.code_text,
        "code_from": None if rule.code_from is None else schema.features[rule.code_from].name,
        "label_rates": labels and label_rates(rule.label_counts or (), labels),
    }


def _outcomes_json(policy: Policy) -> list[Json] | None:
    if (labels := policy.data_labels) is None:
        return None
    counts = policy.outcome_counts
    total = float(counts.sum()) or 1
    return [
        {"outcome": outcome, "share": sum(own) / total, "label_rates": label_rates(own, labels)}
        for outcome, own in zip(policy.schema.target.classes, counts.tolist(), strict=True)
    ]


def _rule_json(rule: Rule, schema: Schema) -> Json:
    return {
        "id": rule.id,
        "label": schema.target.classes[rule.label],
        "conditions": [condition.as_json(schema) for condition in rule.conditions],
        "coverage": rule.coverage,
        "accuracy": rule.accuracy,
        "decided": rule.decided,
        "probabilities": rule.probabilities
        and dict(zip(schema.target.classes, rule.probabilities, strict=True)),
    }


def _headline(stored: StoredModel) -> str:
    model, card = stored.model, stored.card
    facts = [quoted(card.algorithm), kind_named(model.name).size_text(model.size)]
    if card.rows is not None:
        facts.append(f"{counted(card.rows, 'row')} of data")
    return f"{quoted(stored.label)}: {', '.join(facts)}"


def _target(target: Target) -> str:
    subject = "Predicts" if target.name is None else f"Predicts {quoted(target.name)}"
    text = f"{subject}: {'a number' if target.numeric else _some(target.classes)}"
    if target.positive is not None and target.threshold is not None:
        text += f"; answers {quoted(target.positive)} from probability {number_text(target.threshold)} up"
    elif target.positive is not None:
        text += f"; the positive class is {quoted(target.positive)}"
    return text


def _features(model: Model) -> str:
    needed = set(model.encoder.needed)
    lines = [
        [quoted(feature.name), feature.kind, _use(feature, position in needed), _values(feature)]
        for position, feature in enumerate(model.schema.inputs)
    ]
    return aligned([["feature", "kind", "use", "values"], *lines], "<<<<") if lines else ""


def _spec(schema: Schema) -> str:
    lines = [[quoted(feature.name), text] for feature in schema.features if (text := spec_text(feature))]
    return aligned([["feature", "spec"], *lines], "<<") if lines else ""


def _use(feature: Feature, needed: bool) -> str:
    use = "required" if feature.required else "used" if needed else "unused"
    return f"{use}, fixed" if feature.fixed else use


def _values(feature: Feature) -> str:
    if feature.categorical:
        other = "" if not feature.open else ", or any other" if feature.values else "any"
        return _some(feature.values) + other
    return feature.range_text or "any"


def _some(values: tuple[str, ...]) -> str:
    text, more = ", ".join(map(quoted, values[:_MAX_VALUES])), len(values) - _MAX_VALUES
    return f"{text} and {more:,} more" if more > 0 else text
