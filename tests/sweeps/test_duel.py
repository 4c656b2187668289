import numpy as np
import pytest
from scipy.special import expit
from support import match_log

from tiltyard import sweeps
from tiltyard.sweeps.jobs.duel import SequentialTest
from tiltyard.sweeps.specs.jobs import DuelSpec
from tiltyard.sweeps.stats.ratings import ELO_PER_LOGIT
from tiltyard.sweeps.stats.sequential import log_likelihood_ratio, pentanomial_elo, thresholds


@pytest.mark.parametrize(
    ("counts", "elo", "half_interval", "model", "elo1", "llr"),
    [
        ((34, 54, 63, 64, 75), 55.579780, 27.653430, "logistic", 10, 2.551067),
        ((34, 54, 63, 64, 75), 55.579780, 27.653430, "normalized", 10, 2.483695),
        ((12, 0, 55, 0, 33), 74.061785, 45.681281, "normalized", 20, 2.226630),
    ],
)
def test_the_statistics_are_fishtests(counts, elo, half_interval, model, elo1, llr):
    """The figures are from the statistics module of fishtest, commit b8eecff."""
    estimate = pentanomial_elo(counts)
    assert (estimate.value, (estimate.high - estimate.low) / 2) == pytest.approx((elo, half_interval), abs=0.01)
    assert log_likelihood_ratio(counts, 0, elo1, model) == pytest.approx(llr, abs=0.01)
    assert thresholds(0.05, 0.1) == pytest.approx((-2.251292, 2.890372))


@pytest.mark.parametrize("counts", [(0, 0, 0, 0, 104), (104, 0, 0, 0, 0), (0, 0, 0, 1, 103), (0, 0, 0, 0, 1)])
def test_a_perfect_score_is_not_the_end_of_its_interval(counts):
    elo = pentanomial_elo(counts)
    assert -3000 < elo.low < elo.value - 100 < elo.value + 100 < elo.high < 3000


@pytest.mark.parametrize(("truth", "wrong"), [(0, "stronger"), (40, "not-stronger")])
def test_the_error_rates_are_the_stated_ones(truth, wrong):
    spec, dice = DuelSpec(agents=["a", "b"], elo1=40, alpha=0.1, beta=0.1), np.random.default_rng(truth)
    errors = 0
    for _ in range(500):
        test, scores = SequentialTest(spec), dice.binomial(2, expit(truth / ELO_PER_LOGIT), 3000) / 2
        assert any(test.look(scores[:look]) for look in test.looks(1))
        errors += test.verdict == wrong
    assert 0.05 < errors / 500 < 0.125


def test_the_verdict_does_not_depend_on_the_workers(home):
    one = sweeps.duel("focus-fire", "attack-move", workers=1)
    two = sweeps.duel("focus-fire", "attack-move", workers=2)
    assert one.verdict == "stronger"
    assert one.llr >= one.llr_bounds[1]
    assert (one.pentanomial, one.llr) == (two.pentanomial, two.llr)
    points = {}
    for row in match_log(one.folder):
        if row["pair"] < one.pairs // 3:
            own = row["score"] if row["agent0"] == "focus-fire" else 1 - row["score"]
            points[row["seed"]] = points.get(row["seed"], 0) + own
    assert one.pentanomial == [list(points.values()).count(total / 2) for total in range(5)]


@pytest.mark.parametrize("model", ["logistic", "normalized"])
@pytest.mark.parametrize(("opponent", "verdict"), [("random", "stronger"), ("focus-fire", "not-stronger")])
def test_it_stops_against_itself_and_against_one_that_always_loses(home, tiltyard, opponent, verdict, model):
    result = tiltyard("duel", "focus-fire", opponent, "--model", model, "--elo1", 50, "--json").json
    assert result["verdict"] == verdict
    assert result["elo_low"] <= result["elo"] <= result["elo_high"] > result["elo_low"]


def test_an_undecided_duel_goes_on_with_a_higher_cap(home):
    assert sweeps.duel("focus-fire", "attack-move", pairs=30, name="long").verdict == "undecided"
    assert sweeps.resume("long").pairs == 30
    for flag in ({"name": "other"}, {"seed": 1}):
        with pytest.raises(sweeps.InputError, match="a resumed run keeps its own"):
            sweeps.resume("long", **flag)
    longer, whole = (sweeps.duel("focus-fire", "attack-move", name=name) for name in ("long", "whole"))
    assert longer.pentanomial == whole.pentanomial


def test_a_duel_of_one_repeated_match_says_so(home, tiltyard):
    assert "Every seed gave the same" in tiltyard("duel", "stand-ground", "stand-ground", "--scenario", "1v1").out
