"""`rate` on the files of other tools."""

import json
import math
import statistics
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import mlflow_runs

from tiltyard import sweeps
from tiltyard.sim.errors import InputError
from tiltyard.sweeps.ratings.results_table import rank_results
from tiltyard.sweeps.store.files import PinnedFiles

NAMES = ["Ant 1.0", "Zoë", "bee(a, b)"]
games = st.lists(st.tuples(st.permutations(range(3)), st.sampled_from([0, 0.5, 1])), min_size=1, max_size=12).map(
    lambda drawn: [(first, second, score) for (first, second, _), score in drawn]
)


def ranked(*texts, **columns):
    sources = {f"file{n}": PinnedFiles(((f"file{n}", text.encode()),)) for n, text in enumerate(texts)}
    return rank_results(sources, 1, columns)[0]


def records(board):
    return {row.agent: (row.wins, row.draws, row.losses) for row in board.leaderboard}


def table(header, cells):
    return lambda played: "\n".join(
        [header, *(f"{NAMES[a]};{NAMES[b]};{cells(a, b, score)}" for a, b, score in played)]
    )


def pgn(played):
    results = {0: "0-1", 0.5: "1/2-1/2", 1: "1-0"}
    moves = '{ [White "nobody"]\n[Result "1-0"] } 1. e4 { [%eval 0.2] } e5 ; [Black "nobody"]\n'
    return "".join(
        f'[Event "A \\"test\\""]\n[White "{NAMES[a]}"]\n[Black "{NAMES[b]}"]\n'
        f'[Result "{results[score]}"]\n\n{moves}{results[score]}\n\n'
        for a, b, score in played
    )


def psyleague(played):
    lines = (
        {"players": [NAMES[a], NAMES[b]], "ranks": [int(s < 0.5), int(s > 0.5)], "errors": [0, 0]} for a, b, s in played
    )
    return "".join(f"{json.dumps(line)}\n" for line in lines)


def microrts(played):
    head = [
        "tournaments.RoundRobinTournament",
        "AIs",
        *(f"\t{name}" for name in NAMES),
        "maps",
        "\tmaps/a.xml",
        "iterations\t2",
    ]
    rows = [f"0\t0\t{a}\t{b}\t100\t{ {1: 0, 0: 1, 0.5: -1}[score] }\t-1\t-1" for a, b, score in played]
    return "\n".join([*head, "iteration\tmap\tai1\tai2\ttime\twinner\tcrashed\ttimedout", *rows, "Wins:", "0\t1\t2\t"])


plain = table("agent0;agent1;score", lambda a, b, score: score)
WRITERS = [
    table("left;right;winner;score", lambda a, b, score: {1: "left", 0.5: "tie", 0: "Right"}[score] + ";17"),
    table("model_a;model_b;winner", lambda a, b, score: {1: "model_a", 0.5: "tie (bothbad)", 0: "model_b"}[score]),
    table("Player 1;Player 2;Winner", lambda a, b, score: {1: NAMES[a], 0.5: "draw", 0: NAMES[b]}[score]),
    table("home_team;away_team;home_score;away_score", lambda a, b, score: f"{int(4 * score)};2"),
    table("agent0;agent1;wins;draws;losses", lambda a, b, score: {1: "1;0;0", 0.5: "0;1;0", 0: "0;0;1"}[score]),
    pgn,
    psyleague,
    microrts,
]


@given(games, games, st.sampled_from(WRITERS), st.sampled_from(WRITERS), st.booleans())
def test_any_two_formats_together_give_the_records_of_one_plain_table(some, others, write, write_others, from_windows):
    text = "\N{BOM}" + write(some).replace("\n", "\r\n") if from_windows else write(some)
    assert records(ranked(text, write_others(others))) == records(ranked(plain(some + others)))


@pytest.mark.parametrize(
    "text",
    [
        pgn([(0, 1, 1)]) + '[White "a"]\n[Black "b"]\n[Result "*"]\n',
        "home,away,home_goals,away_goals\na,b,1,0\nb,a,,\n",
    ],
)
def test_a_match_without_a_result_is_left_out_and_pointed_out(text):
    board = ranked(text)
    assert board.matches == 1
    assert "Matches that have no result are left out: 1." in board.notes


def test_an_opening_that_is_played_from_both_sides_is_one_observation():
    def games_with(tag):
        return "".join(f'[{tag} "{n}"]\n{pgn([played])}' for n in range(50) for played in ((0, 1, 1), (1, 0, 1)))

    paired, independent = (ranked(games_with(tag)).leaderboard[0] for tag in ("FEN", "Site"))
    assert paired.elo_high < independent.elo_high / 3


def test_draws_narrow_the_intervals_as_the_sample_variance_says():
    best = ranked("agent0,agent1,wins,draws,losses\na,b,80,900,20").leaderboard[0]
    half = 1.96 * statistics.stdev([1] * 80 + [0.5] * 900 + [0] * 20) / 1000**0.5
    assert best.score_high - best.score == pytest.approx(half, rel=0.02)
    assert 2 * (best.elo_high - best.elo) == pytest.approx(half * 400 / math.log(10) / (0.53 * 0.47), rel=0.02)
    assert ranked("agent0,agent1,wins,draws,losses\na,b,0,10,0").leaderboard[0].score_high > 0.58


@pytest.mark.parametrize(("win", "draw"), [(0.1, 0.85), (0.3, 0.4), (0.7, 0.25)])
def test_intervals_with_many_draws_hold_the_truth(win, draw):
    truth, counts = win + draw / 2, np.random.default_rng(0).multinomial(200, [win, draw, 1 - win - draw], 400)
    boards = [ranked("agent0,agent1,wins,draws,losses\na,b,{},{},{}".format(*row)).leaderboard for row in counts]
    rows = [next(row for row in board if row.agent == "a") for board in boards]
    elo = 200 * math.log10(truth / (1 - truth))
    assert 0.92 < np.mean([row.score_low < truth < row.score_high for row in rows]) < 0.98
    assert 0.92 < np.mean([row.elo_low < elo < row.elo_high for row in rows]) < 0.98


def test_a_crash_is_a_forfeit():
    crashed = psyleague([(0, 1, 1)]).replace('"errors": [0, 0]', '"errors": [1, 0]')
    assert [(row.agent, row.forfeits) for row in ranked(crashed).leaderboard] == [(NAMES[1], 0), (NAMES[0], 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("day,us,them,goals\n1,a,b,3", "The columns are: 'day', 'us', 'them', 'goals'.*--column agent0="),
        ("left,right,verdict\na,b,left", "no column is found for the result"),
        ("left,right,winner\na,b,left\na,b,1", "line 3: winner: expected one of the two agents"),
        ("left,right,winner\na,b,a\nb,c,a", "line 3: winner"),
        (psyleague([(0, 1, 1)]) + '{"players": ["a", ', "line 2: .* not a whole line"),
        ('{"players": ["a", "b", "c"], "ranks": [0, 1, 2]}', "ranked 3 players"),
        (microrts([(0, 7, 1)]), "line 10: not a whole match"),
        ('[White "a"]\n[Result "1-0"]\n1-0', "line 1: this game does not give its Black"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        ranked(text)


def test_any_table_is_read_once_its_columns_are_named(home, tiltyard):
    Path("league.csv").write_text("Us,Them,Goals For,goals_against,score\na,b,3,1,0\nb,a,2,2,0\n")
    columns = ["agent0=us", "agent1=Them", "points0=Goals For", "points1=goals_against"]
    flags = [word for column in columns for word in ("--column", column)]
    best = tiltyard("rate", "league.csv", *flags, "--json").json["leaderboard"][0]
    assert (best["agent"], best["wins"], best["draws"], best["margin"]) == ("a", 1, 1, 1)
    assert "scenario='map'" in tiltyard("rate", "league.csv", *flags, "--column", "scenario=map").err
    assert "Did you mean 'winner'" in tiltyard("rate", "league.csv", "--column", "wimner=us").err


def test_a_file_that_has_grown_is_rated_again_under_its_name(home):
    Path("a.pgn").write_text(pgn([(0, 1, 1)]))
    first = sweeps.rate("a.pgn", name="league")
    Path("a.pgn").write_text(pgn([(0, 1, 1), (1, 2, 1)]))
    Path("b.games").write_text(psyleague([(2, 0, 0)]))
    again = sweeps.rate("a.pgn", "b.games", name="league")
    assert (again.matches, again.mlflow_run_id) == (3, first.mlflow_run_id)
    assert mlflow_runs(home, "league")[NAMES[0]][2]["wins"] == 2
    assert sweeps.resume("league").leaderboard == again.leaderboard
    Path("old.pgn").write_text(pgn([(0, 1, 1)]))
    for files, message in ((["b.games"], "'a.pgn' is missing"), (["a.pgn", "old.pgn"], "count twice")):
        with pytest.raises(InputError, match=message):
            sweeps.rate(files, name="league")
