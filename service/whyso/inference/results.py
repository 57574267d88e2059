"""A family's answers as the result objects that HTTP, the command line and Python all give."""

import numpy as np
import orjson

from whyso.models.base import Answers, Model
from whyso.schema.types import Json

_ROWS_WORTH_SHARING = 100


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


def shared_result_texts(model: Model, answers: Answers) -> list[bytes] | None:
    """Each result as JSON, worded once for all the rows of a leaf or rule. None if that would save little."""
    batch = answers.batch
    if len(batch) < _ROWS_WORTH_SHARING or (endpoints := answers.endpoints()) is None:
        return None
    alone = np.asarray(np.isnan(batch.rows).any(axis=1))
    alone[list(batch.warnings)] = True
    groups = np.where(alone, -1 - np.arange(len(batch)), endpoints)
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    if 2 * len(firsts) > len(batch):
        return None
    texts = list(map(orjson.dumps, results_of(model.evaluate(batch.take(firsts.tolist())))))
    return list(map(texts.__getitem__, places.tolist()))


def _probabilities(answers: Answers) -> list[Json] | list[None]:
    if answers.probabilities is None:
        return [None] * len(answers.batch)
    classes = answers.batch.schema.target.classes
    return [dict(zip(classes, row)) for row in answers.probabilities.tolist()]  # noqa: B905 - strict is slower
