import itertools

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import expit

from tiltyard.sim.errors import InputError
from tiltyard.sweeps.jobs.studies import verdict
from tiltyard.sweeps.report.cells import estimate_cell, score_cell
from tiltyard.sweeps.stats import tally as tally_module
from tiltyard.sweeps.stats.intervals import Estimate, Z, mean_of, score_change
from tiltyard.sweeps.stats.leaderboard import Known, rank
from tiltyard.sweeps.stats.paired import SeedTotals, pair_sums
from tiltyard.sweeps.stats.provisional import provisional_board
from tiltyard.sweeps.stats.ratings import ELO_PER_LOGIT
from tiltyard.sweeps.stats.tally import Matches, tally
from tiltyard.sweeps.store.layout import from_first

NAMES = "ABCDEFGH"


def from_counts(counts, prior=1):
    """`counts` maps a pairing such as "AB" to wins, draws and losses, as independent games."""
    rows = [
        (*map(NAMES.index, pairing), score, games)
        for pairing, wdl in counts.items()
        for score, games in zip((1, 0.5, 0), wdl, strict=True)
        if games
    ]
    agent0, agent1, score, games = map(np.array, zip(*rows, strict=True))
    matches = Matches(agent0, agent1, score.astype(float), games=games.astype(float))
    return rank(NAMES, [("s", tally(lambda _: [matches], len(NAMES), 1))], Known(False, False, False), prior)


def paired_tally(scores, ticks=None):
    """`scores[a, b, pair]` is a's score on side 0 against b."""
    agent0, agent1, pair = np.nonzero(~np.eye(len(scores), dtype=bool)[:, :, None] & np.ones(scores.shape, bool))
    score = scores[agent0, agent1, pair].astype(float)
    matches = Matches(agent0, agent1, score, pair, 2 * score - 1, pair if ticks is None else np.full(len(pair), ticks))
    return tally(
        lambda pairs: [matches.select((pair >= pairs.start) & (pair < pairs.stop))], len(scores), scores.shape[2]
    )


def from_pairs(scores, ticks=None):
    return rank(NAMES[: len(scores)], [("s", paired_tally(scores, ticks))], Known(forfeits=False))


def sweep_of(pairs):
    return np.array([[[0] * pairs, [1] * pairs], [[0] * pairs, [0] * pairs]])


def by_agent(board):
    return {row.agent: row for row in board.leaderboard}


@pytest.mark.filterwarnings("ignore:Perfect separation")  # what statsmodels calls a fit without residuals
@given(st.lists(st.tuples(st.integers(1, 60), st.integers(0, 20), st.integers(1, 60)), min_size=6, max_size=6))
@example([(30, 0, 10), (5, 1, 9), (12, 0, 12), (1, 0, 40), (7, 0, 3), (20, 1, 25)])
def test_the_plain_fit_and_its_errors_are_those_of_a_binomial_glm(outcomes):
    counts = dict(zip(["AB", "AC", "DA", "BC", "BD", "DC"], outcomes, strict=True))
    design = np.array([[(name == a) - (name == b) for name in "BCD"] for a, b in counts])
    points = [(wins + draws / 2, losses + draws / 2) for wins, draws, losses in outcomes]
    fit = sm.GLM(np.array(points), design, family=sm.families.Binomial()).fit(tol=1e-12)
    centre = (np.eye(4) - 1 / 4)[:, 1:] * ELO_PER_LOGIT
    rows = [by_agent(from_counts(counts, prior=0))[name] for name in "ABCD"]
    assert [row.elo for row in rows] == pytest.approx(centre @ fit.params, abs=0.001)
    errors = np.sqrt(np.diag(centre @ fit.cov_params() @ centre.T))
    found = np.array([(row.elo_high - row.elo) / Z for row in rows])
    # The model knows no draws, which vary less than decided games.
    assert all(found < errors + 0.001)
    assert found == pytest.approx(errors, abs=0.001) or any(draws > 1 for _, draws, _ in outcomes)


@pytest.mark.parametrize(
    ("counts", "elo", "half_interval"),
    [((332, 433, 498, 333, 334), -8.642667, 10.334194), ((365, 16618, 36229, 16974, 390), 0.999343, 0.923077)],
)
def test_two_agents_get_fishtests_pentanomial_interval(counts, elo, half_interval):
    """The figures are from the statistics module of fishtest, commit b8eecff."""
    as_side0, as_side1 = np.repeat([0, 0, 0.5, 1, 1], counts), np.repeat([0, 0.5, 0.5, 0.5, 1], counts)
    scores = np.zeros((2, 2, sum(counts)))
    scores[0, 1], scores[1, 0] = as_side0, 1 - as_side1
    row = by_agent(from_pairs(scores))["A"]
    assert 2 * row.elo == pytest.approx(elo, abs=0.01)
    assert row.elo_high - row.elo_low == pytest.approx(half_interval, rel=0.002)


@pytest.mark.parametrize("pairs", [3, 20, 200])
def test_intervals_cover_the_truth_when_all_matches_on_a_seed_share_their_luck(pairs):
    dice, strength = np.random.default_rng(pairs), np.array([0.9, 0.2, -0.3, -0.8])
    chance = expit(strength[:, None] - strength)
    true_score = (chance.sum(axis=1) - 0.5) / 3
    covered = []
    for _ in range(300):
        # An agent's form on a seed holds for all its matches. Gumbel form gives exactly the logistic chances.
        form = strength[:, None] + dice.gumbel(size=(4, pairs))
        rows = by_agent(from_pairs(form[:, None] > form))
        for name, logit, score in zip("ABCD", strength, true_score, strict=True):
            row = rows[name]
            covered.append(
                (row.elo_low <= logit * ELO_PER_LOGIT <= row.elo_high, row.score_low <= score <= row.score_high)
            )
    assert np.all(np.mean(covered, axis=0) > (0.93 if pairs > 3 else 0.9))
    assert np.all(np.mean(covered, axis=0) < (0.975 if pairs > 3 else 1.01))


def test_side_luck_that_a_pair_cancels_narrows_the_interval():
    luck = np.random.default_rng(0).integers(2, size=500)
    row = from_pairs(np.tile(luck, (2, 2, 1))).leaderboard[0]
    assert row.score == 0.5
    assert 0 < row.score_high - row.score_low < 0.01


def test_windows_of_pairs_change_nothing(monkeypatch):
    scores = np.random.default_rng(1).integers(3, size=(3, 3, 50)) / 2
    whole = from_pairs(scores)
    monkeypatch.setattr(tally_module, "_WINDOW_VALUES", 20)
    assert from_pairs(scores) == whole


def test_perfect_scores_get_finite_ratings_in_the_right_order():
    counts = {"AB": (10, 0, 0), "AC": (10, 0, 0), "BC": (6, 0, 4), "CD": (9, 0, 0)}
    board = from_counts(counts)
    assert [row.agent for row in board.leaderboard] == list("ABCD")
    assert all(-2000 < row.elo_low < row.elo_high < 2000 for row in board.leaderboard)
    assert "A won every match" in board.notes[0]
    assert "D lost every match" in board.notes[1]
    with pytest.raises(InputError, match="no finite fit"):
        from_counts(counts, prior=0)


def test_agents_that_never_met_are_ranked_apart():
    board = from_counts({"AB": (6, 0, 4), "CD": (9, 0, 1)})
    assert [(row.agent, row.group) for row in board.leaderboard] == [("A", 1), ("B", 1), ("C", 2), ("D", 2)]
    assert board.leaderboard[2].elo == -board.leaderboard[3].elo
    assert "2 groups" in board.notes[0]


@pytest.mark.parametrize("pairs", [1, 2000])
def test_one_pair_or_nothing_but_wins_gives_wide_intervals(pairs):
    best = from_pairs(sweep_of(pairs)).leaderboard[0]
    assert best.elo_high - best.elo_low > 400
    assert best.score_low < 1 - 1.5 / (pairs + 1) or best.score_low < 0.3
    assert (best.elo_low > 0) == (pairs > 1)
    assert best.margin_low is None


def test_a_match_repeated_on_every_seed_counts_as_one_pair():
    repeated, single = from_pairs(sweep_of(2000), ticks=7), from_pairs(sweep_of(1))
    assert "Every seed gave the same matches in A v B on s" in repeated.notes[-1]
    assert repeated.leaderboard[0].elo_low == pytest.approx(single.leaderboard[0].elo_low)
    assert repeated.leaderboard[0].score_low < 0.3


def test_a_scenario_that_repeats_one_match_does_not_shrink_the_rating():
    mixed = sweep_of(1000)
    mixed[0, 1, :200] = 0
    tallies = [("x", paired_tally(mixed)), ("y", paired_tally(sweep_of(1000), ticks=7))]
    best = rank("AB", tallies, Known(forfeits=False)).leaderboard[0]
    assert (best.score, 2 * best.elo) == (0.95, pytest.approx(ELO_PER_LOGIT * np.log(19), abs=1))


def test_an_agent_that_works_from_one_side_only_shows_it():
    scores = np.ones((2, 2, 10))
    row = from_pairs(scores).leaderboard[0]
    assert (row.score_side0, row.score_side1, row.score, row.elo) == (1, 0, 0.5, 0)


@pytest.mark.parametrize(
    ("pairings", "record", "cycles"),
    [
        ("AB BC CA AD", (80, 0, 20), ["ABC"]),
        ("AB BC CD DA", (80, 0, 20), ["ABCD"]),
        ("AB BC CA", (55, 0, 45), []),
        ("AB BC AC", (80, 0, 20), []),
    ],
)
def test_only_significant_cycles_are_reported(pairings, record, cycles):
    assert ["".join(cycle) for cycle in from_counts(dict.fromkeys(pairings.split(), record)).cycles] == cycles


def test_the_spread_between_scenarios_is_not_noise():
    noise = np.random.default_rng(2).normal(size=(2, 50))
    near, far = mean_of(noise), mean_of(noise + np.array([[0], [100]]))
    assert far.high - far.low == pytest.approx(near.high - near.low)


@pytest.mark.parametrize(("copies", "least", "most"), [(1, 0.9, 0.93), (100, -1, 0)])
def test_a_change_of_score_stays_possible_and_keeps_its_doubt(copies, least, most):
    """One seed in 28 could go the other way and, one time in 40, be missed by 100 seeds."""
    change = score_change(np.ones(100), copies)
    assert least < change.low < most
    assert change.value == change.high == 1


def test_an_interval_loses_only_its_impossible_part():
    assert Estimate(0.9, 0.7, 1.1).within(0, 1) == Estimate(0.9, 0.7, 1)
    assert Estimate(1, -1.2, 3.2).within(0) == Estimate(1, 0, 3.2)


def test_a_narrow_interval_is_not_printed_as_none():
    assert str(estimate_cell(Estimate(0, -0.02, 0.02), "+z.0f")) == "+0 (-0.02 to +0.02)"
    assert str(score_cell(Estimate(1, 0.9998, 1))) == "100.0% (99.98 to 100.00)"


def test_a_signed_interval_shows_whether_it_holds_zero():
    assert str(estimate_cell(Estimate(0.01, -0.004, 0.024), "+z.2f")) == "+0.01 (-0.004 to +0.024)"
    assert str(estimate_cell(Estimate(0.009, 0.0002, 0.0178), "+z.1%")) == "+0.9% (+0.02% to +1.78%)"
    assert str(estimate_cell(Estimate(0.01, 0, 0.02), "+z.2f")) == "+0.01 (+0.00 to +0.02)"


@pytest.mark.parametrize(
    ("samples", "expected"),
    [([9, 10], "holds"), ([1, 2], "undecided"), ([-9, -10], "fails"), ([1, 1], "holds"), ([0, 0], "undecided")],
)
def test_a_claim_is_decided_only_where_its_interval_leaves_out_zero(samples, expected):
    assert verdict(mean_of(np.array(samples, float))) == expected


@given(agents=st.integers(2, 4), pairs=st.integers(1, 12), seed=st.integers(0, 1000), spread=st.sampled_from([1, 3]))
def test_sums_from_any_batches_give_the_tally_of_the_rows(agents, pairs, seed, spread):
    dice, totals, blocks = np.random.default_rng(seed), SeedTotals(agents, pairs), []
    for first, second in itertools.combinations(range(agents), 2):
        score, margin, ticks = dice.integers(spread, size=(3, pairs, 2)) / 2
        is_forfeit = (score != 0.5) & (dice.random((pairs, 2)) < 0.05)
        cut = int(dice.integers(pairs))
        sizes = [size for size in (cut, pairs - cut) if size]
        sums = pair_sums(from_first("score", score), from_first("margin", margin), ticks, is_forfeit, sizes)
        for start, some in reversed([*zip((0, cut), sums, strict=False)]):
            totals.add(first, second, start, some)
        sides = np.tile([first, second], pairs), np.tile([second, first], pairs)
        columns = (column.ravel() for column in (margin, ticks, is_forfeit))
        blocks.append(Matches(*sides, score.ravel(), np.arange(pairs).repeat(2), *columns))
    for name, expected in vars(tally(lambda _: blocks, agents, pairs)).items():
        assert getattr(totals.tally(), name) == pytest.approx(expected, abs=1e-5), name


def test_standings_so_far_count_the_scenarios_equally():
    outcomes = np.zeros((2, 3, 2, 2))
    outcomes[0, :, 0, 1], outcomes[1, :, 0, 1] = (1000, 0, 9000), (90, 0, 10)
    assert [row.score for row in provisional_board(["a", "b"], outcomes).leaderboard] == [0.5, 0.5]
