"""The checker must reject a result that does not follow from its evidence, or it proves nothing."""

import pytest

from tests.contract.cases import CASES, CLASSIFIERS, fitted, suited, thresholded, with_derived
from tests.support import checker
from tests.support.tables import loans, records_of

EVERY_MODEL = [
    *(pytest.param(fitted, case, id=case) for case in CASES if case != "cart-regression"),
    *(pytest.param(thresholded, case, id=f"{case}-threshold") for case in CLASSIFIERS),
]


def sound_results(model, case):
    records = records_of(suited(case, loans(12, seed=6)))
    as_read = [with_derived(model(case), record) for record in records]
    for result, record in zip(model(case).explain(records), as_read, strict=True):
        checker.check(result, record)
        # Of tied classes the commoner in training wins, which a result does not show.
        if "tie" not in [warning["code"] for warning in result.get("warnings", [])]:
            yield result, record


def assert_rejected(result, record):
    with pytest.raises(AssertionError):
        checker.check(result, record)


@pytest.mark.parametrize(("model", "case"), EVERY_MODEL)
def test_another_label_or_invented_probabilities_are_rejected(model, case):
    results, classes = list(sound_results(model, case)), model(case).classes
    assert results
    for result, record in results:
        for label in set(classes) - {result["prediction"]}:
            assert_rejected(result | {"prediction": label}, record)
            invented = {name: 0.9871 if name == label else 0.0129 / (len(classes) - 1) for name in classes}
            assert_rejected(result | {"prediction": label, "probabilities": invented}, record)
        if shares := result["probabilities"]:
            nudged = {label: 0.999 * share + 0.001 / len(shares) for label, share in shares.items()}
            if nudged != pytest.approx(shares):
                assert_rejected(result | {"probabilities": nudged}, record)


def test_another_number_is_rejected():
    result, record = next(sound_results(fitted, "cart-regression"))
    assert_rejected(result | {"prediction": result["prediction"] + 0.01}, record)


def test_another_temperature_or_positive_class_is_rejected():
    results = list(sound_results(thresholded, "svm-linear"))
    for result, record in results:
        explanation = result["explanation"]
        assert_rejected(
            result | {"explanation": explanation | {"temperature": 2 * explanation["temperature"]}}, record
        )
    result, record = next(pair for pair in results if 0.2 < pair[0]["probabilities"]["refuse"] < 0.8)
    assert_rejected(result | {"positive": "accept"}, record)
