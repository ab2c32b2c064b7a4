import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import log_loss, roc_auc_score

from spamd.evaluate.measures import Run, calibration_error, interval, measure


def calibrated(count):
    chance = np.random.default_rng(1)
    log_odds = chance.normal(0, 3, count).round(1)  # rounded, to have ties
    return chance.random(count) < 1 / (1 + np.exp(-log_odds)), log_odds


def run_of(is_spam, tagged, log_odds):
    is_spam, tagged = np.array(is_spam, bool), np.array(tagged, bool)
    return Run(is_spam, tagged, np.array(log_odds, float), is_spam == tagged)


def test_ranking_and_log_loss_agree_with_scikit_learn():
    is_spam, log_odds = calibrated(2000)
    found = measure(run_of(is_spam, log_odds > 0, log_odds))
    assert found.roca_error_percent == pytest.approx(100 * (1 - roc_auc_score(is_spam, log_odds)))
    assert found.log_loss == pytest.approx(log_loss(is_spam, 1 / (1 + np.exp(-log_odds))))


def test_a_false_positive_costs_ten_misses():
    found = measure(run_of([0, 0, 1, 1, 1], [1, 0, 0, 0, 1], [3, -1, 0, 0, 900]))
    assert (found.false_positives, found.missed, found.cost) == (1, 2, 1000 * 12 / 5)


def test_calibration_error_tells_overconfidence_from_true_probabilities():
    is_spam, log_odds = calibrated(50_000)
    assert calibration_error(is_spam, log_odds) < 0.01 < 0.1 < calibration_error(is_spam, 10 * log_odds)


def test_ranking_is_undefined_without_spam():
    assert measure(run_of([0, 0], [0, 1], [0, 9])).roca_error_percent is None


@pytest.mark.parametrize(("count", "total"), [(0, 20), (5, 758), (20, 20)])
def test_interval_agrees_with_scipy(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert interval(count, total) == pytest.approx(tuple(expected), abs=1e-6)
