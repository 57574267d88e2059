"""A rule list as text that compiles back to the same answers and reasons."""

from collections.abc import Iterable, Sequence

from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import Rule
from whyso.schema import Target, number_text
from whyso.text import counted, quoted

# Remarks line up, but not behind a rule that is longer than this.
_REMARK_COLUMN = 100


def rules_text(rule_list: RuleList) -> str:
    target = rule_list.schema.target
    derived = (own for own in rule_list.schema.features if own.derived)
    texts = [rule.text(rule_list.schema, source=True) + _votes(rule, target) for rule in rule_list.rules]
    lines = [
        f"# {rule_list.summary}",
        *sentinel_lines(rule_list),
        *(f"LET {quoted(own.name)} = {own.expression}" for own in derived),
        *([_header(target)] if rule_list.voting else []),
        *with_remarks(texts, [_remark(rule, rule_list) for rule in rule_list.rules]),
    ]
    return "\n".join(lines)


def with_remarks(texts: Sequence[str], remarks: Sequence[str]) -> list[str]:
    width = max((len(text) for text in texts if len(text) <= _REMARK_COLUMN), default=0)
    pairs = zip(texts, remarks, strict=True)
    return [f"{text:<{width}}  # {remark}" if remark else text for text, remark in pairs]


def commented(text: str) -> str:
    return "\n".join(f"# {line}" if line else "" for line in text.splitlines())


def sentinel_lines(model: Model) -> list[str]:
    features = (model.schema.features[position] for position in model.used_inputs)
    return [f"MISSING {quoted(own.name)} {{{own.missing_text}}}" for own in features if own.missing]


def _header(target: Target) -> str:
    """Besides the votes, the class counts (which break ties) and a threshold bear on the answer."""
    header = "VOTE"
    if any(target.counts):
        header += f" COUNTS {_class_numbers(zip(target.classes, target.counts, strict=True))}"
    if target.positive is not None and target.threshold is not None:
        header += f" THRESHOLD {_class_numbers([(target.positive, target.threshold)])}"
    return header


def _votes(rule: Rule, target: Target) -> str:
    if rule.votes is None:
        return ""
    cast = [(label, votes) for label, votes in zip(target.classes, rule.votes, strict=True) if votes]
    return "" if cast == [(target.classes[rule.label], 1)] else f" VOTES {_class_numbers(cast)}"


def _class_numbers(numbers: Iterable[tuple[str, float]]) -> str:
    return "{" + ", ".join(f"{quoted(label)}: {number_text(number)}" for label, number in numbers) + "}"


def _remark(rule: Rule, rule_list: RuleList) -> str:
    shares = {"coverage": rule.coverage, "accuracy": rule.accuracy} if rule.conditions else {}
    parts = list(filter(None, [rule_list.probability_text(rule)]))
    parts += [f"{name} {share:.1%}" for name, share in shares.items() if share is not None]
    if rule.decided is not None:
        parts.append(f"decided {counted(rule.decided, 'row')}")
    return ", ".join(parts)
