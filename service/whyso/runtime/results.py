"""A family's answers as the result objects that HTTP, the command line and Python all give."""

from whyso.families.base import Answers
from whyso.schema.types import Json


def results_of(answers: Answers, *, explain: bool = False) -> list[Json]:
    target = answers.batch.schema.target
    labels, reasons = answers.labels(), answers.reasons()
    if target.numeric:
        results = [
            {"prediction": value, "reason": reason} for value, reason in zip(labels, reasons, strict=True)
        ]
    else:
        results = [
            {"prediction": label, "probabilities": probabilities, "reason": reason}
            for label, probabilities, reason in zip(labels, _probabilities(answers), reasons, strict=True)
        ]
    if target.threshold is not None:
        for result in results:
            result["threshold"] = target.threshold
    if explain:
        for row, result in enumerate(results):
            result["explanation"] = answers.explanation(row)
    for row, warnings in answers.batch.warnings.items():
        results[row]["warnings"] = list(warnings)
    for row, warning in answers.warnings():
        results[row].setdefault("warnings", []).append(warning)
    return results


def _probabilities(answers: Answers) -> list[Json] | list[None]:
    if answers.probabilities is None:
        return [None] * len(answers.batch)
    classes = answers.batch.schema.target.classes
    return [dict(zip(classes, row)) for row in answers.probabilities.tolist()]  # noqa: B905 - strict is slower
