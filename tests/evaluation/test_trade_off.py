import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_score, recall_score

from whyso.errors import InvalidInput
from whyso.evaluation.trade_off import TradeOff


def scored(distinct, rows=2000):
    rng = np.random.default_rng(0)
    risks = rng.choice(rng.beta(1, 6, distinct), rows)
    return risks, rng.random(rows) < risks, rng.uniform(0.5, 2, rows)


@pytest.mark.parametrize("distinct", [1, 7, 2000])
def test_each_line_has_the_confusion_of_its_threshold(distinct):
    risks, bad, weights = scored(distinct)
    lines = TradeOff(risks, bad, weights).around(0.1)
    assert 0.1 in [line.threshold for line in lines]
    assert np.all(np.diff([line.flagged for line in lines]) > 0)
    for line in lines:
        flagged = risks >= line.threshold
        counts = line.true_negatives, line.false_positives, line.false_negatives, line.true_positives
        assert counts == pytest.approx(confusion_matrix(bad, flagged, sample_weight=weights).ravel())
        assert line.recall == pytest.approx(recall_score(bad, flagged, sample_weight=weights))
        if flagged.any():
            assert line.precision == pytest.approx(precision_score(bad, flagged, sample_weight=weights))


def test_a_threshold_that_flags_nobody_has_neighbours_that_do():
    own, *others = TradeOff(*scored(2000)).around(0.999)
    assert (own.flagged, own.precision) == (0, None)
    assert len(others) == 6


@pytest.mark.parametrize("distinct", [7, 2000])
@pytest.mark.parametrize("max_rate", [0.2, 0.5, 0.9])
def test_the_threshold_for_a_rate_flags_all_that_it_may(distinct, max_rate):
    risks, bad, _ = scored(distinct)
    threshold = TradeOff(risks, bad).lowest_within(max_rate)
    assert np.mean(risks >= threshold) <= max_rate < np.mean(risks >= risks[risks < threshold].max())


def test_thresholds_are_round_and_below_one():
    trade_off = TradeOff(np.array([0, 0.1234, 0.3, 1]), np.array([False, False, True, True]))
    assert [trade_off.lowest_within(rate) for rate in (0.25, 0.5, 0.75)] == [0.9, 0.3, 0.1]


def test_a_rate_below_the_riskiest_group_is_refused():
    with pytest.raises(InvalidInput, match=r"the riskiest 50\.0%"):
        TradeOff(np.array([0.1, 0.1, 0.4, 0.4]), np.ones(4, bool)).lowest_within(0.3)
