import json
import math
import random
from itertools import permutations
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pyarrow.parquet as pq
import pytest
from support import launched

from tiltyard import sweeps
from tiltyard.sim.errors import InputError
from tiltyard.sweeps.ratings.results_table import rank_results, read_files

CLEAN = "agent0,agent1,score\nZoë,007,1\nZoë,007,0.5\n007,Zoë,0\n007,Zoë,1\n"


def ranked(text):
    Path("results.csv").write_text(text, newline="")
    board, _ = rank_results({"results.csv": read_files(Path("results.csv"))}, 1)
    return board


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_counts_with_no_prior_give_the_log_odds(home, tiltyard):
    Path("results.csv").write_text("agent0,agent1,wins,draws,losses\nweak,strong,20,10,70\n")
    result = tiltyard("rate", "results.csv", "--prior", 0, "--name", "outside", "--json").json
    best = result["leaderboard"][0]
    assert (best["agent"], best["wins"], best["draws"], best["losses"]) == ("strong", 70, 10, 20)
    assert best["elo"] == pytest.approx(200 * math.log10(3))
    assert "margin" not in best
    Path("results.csv").unlink()
    assert tiltyard("resume", "outside", "--json").json == result


@pytest.mark.parametrize(
    "text",
    [
        "\N{BOM}" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ") + ",,\n\n  \n",
        "League of 2026,,\n\n" + CLEAN.replace("agent0,agent1,score", '"Agent 0",AGENT_1,Score'),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("Zoë", "Zoe\N{COMBINING DIAERESIS}", 1),
        "agent0,agent1,wins,draws,losses\nZoë,007,1,1,0\n007,Zoë,1,0,1\n",
        "agent0,agent1,wins,draws,losses\nZoë,007,1E+00,1.00E+00,0\n007,Zoë,1,0,1\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_ranking(text):
    assert ranked(text) == ranked(CLEAN)
    assert [(row.agent, row.score) for row in ranked(text).leaderboard] == [("Zoë", 0.625), ("007", 0.375)]


def test_self_play_is_pointed_out():
    assert "against itself" in " ".join(ranked(CLEAN + "007,007,1\n").notes)


@pytest.mark.parametrize("twin", ["zoë", "ZOË", "Zoë.", "\N{FULLWIDTH LATIN CAPITAL LETTER Z}oë"])
def test_names_that_look_alike_are_refused_unless_they_play_each_other(twin):
    with pytest.raises(InputError, match=f"the agents 'Zoë' and '{twin}' look alike"):
        ranked(CLEAN + f"{twin},007,0.5\n{twin},{twin},1\n")
    assert {row.agent for row in ranked(CLEAN + f"{twin},Zoë,0.5\n").leaderboard} == {"Zoë", twin, "007"}


def test_scenarios_that_look_alike_are_refused():
    with pytest.raises(InputError, match="the scenarios 'open' and 'Open' look alike"):
        ranked("agent0,agent1,score,scenario\na,b,1,open\nb,a,1,Open\n")


def test_a_name_that_the_locale_lacks_is_still_printed(home):
    Path("results.csv").write_text(CLEAN)

    def printed(*flags):
        with launched("rate", "results.csv", *flags, PYTHONIOENCODING="ascii") as process:
            return process.communicate()[0]

    assert r"Zo\xeb" in printed()
    assert json.loads(printed("--json"))["leaderboard"][0]["agent"] == "Zoë"


def test_a_runs_matches_give_its_own_leaderboard_in_any_format(home):
    played = sweeps.tournament(agents=["attack-nearest", "focus-fire", "random"], pairs=15)
    pyarrow.csv.write_csv(pyarrow.parquet.read_table(played.folder / "matches"), "matches.csv")
    assert sweeps.rate(played.folder).leaderboard == played.leaderboard
    assert sweeps.rate("matches.csv").leaderboard == played.leaderboard


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr("tiltyard.sweeps.ratings.results_table.MAX_ROWS", 3)
    with pytest.raises(sweeps.InputError, match="limit of 3 rows"):
        ranked(CLEAN)


@pytest.mark.parametrize("name", ["ties", "Draw", "D"])
def test_draws_under_another_name_are_not_dropped(name):
    with pytest.raises(InputError, match=f"no column draws. If '{name.lower()}' holds them"):
        ranked(f"agent0,agent1,wins,{name},losses\na,b,1,5,2\n")
    assert ranked("agent0,agent1,wins,losses\na,b,1,2\n").matches == 3


@pytest.mark.parametrize("pair", ["", "{}", "seed {}"])
def test_a_table_tallied_in_blocks_ranks_as_one_tallied_whole(pair, monkeypatch):
    dice = random.Random(0)
    games = [(*agents, seed) for seed in range(30) for agents in permutations("abc", 2) if dice.random() < 0.9]
    dice.shuffle(games)
    rows = [f"{a},{b},{dice.randrange(3) / 2},{dice.gauss():.2f},{pair.format(seed)}" for a, b, seed in games]
    text = "\n".join([f"agent0,agent1,score,margin,{pair and 'pair'}", *rows])
    whole = ranked(text)
    monkeypatch.setattr("tiltyard.sweeps.stats.tally._BLOCK_ROWS", 7)
    for row, expected in zip(ranked(text).leaderboard, whole.leaderboard, strict=True):
        assert row.model_dump() == pytest.approx(expected.model_dump())


@pytest.mark.parametrize("rest", ["", 'a,b,0,"late"\n', 'a,b,0,fine"\n'])
def test_a_quote_that_swallows_rows_is_refused_by_its_line(rest):
    with pytest.raises(InputError, match="line 3: a quotation mark"):
        ranked('agent0,agent1,score,note\na,b,1,ok\na,b,1,"slow start\na,b,0,ok\n' + rest)


def test_a_note_of_two_lines_is_no_open_quote():
    assert ranked('agent0,agent1,score,note\na,b,1,"slow start,\nthen fine"\na,b,0,ok\n').matches == 2


def test_a_table_with_a_score_and_counts_loses_no_row():
    header = "agent0,agent1,score,wins,losses\n"
    best = ranked(header + "a,b,0.5,0,0\na,b,1,1,0\na,b,0.5,0,0\n").leaderboard[0]
    assert (best.wins, best.draws, best.losses) == (1, 2, 0)
    assert ranked(header + "a,b,0.75,3,1\n").matches == 4
    with pytest.raises(InputError, match="both score and counts"):
        ranked(header + "a,b,0.5,0,0\na,b,1,2,0\n")


def test_parquet_text_may_have_unused_categories_and_names_its_nulls():
    def rate(agent1):
        pyarrow.parquet.write_table(
            pyarrow.table({"agent0": ["a", "a"], "agent1": agent1, "score": [1, 0]}), "r.parquet"
        )
        return rank_results({"r.parquet": read_files(Path("r.parquet"))}, 1)[0]

    assert rate(pyarrow.DictionaryArray.from_arrays([2, 2], ["", "A", "b"])).matches == 2
    with pytest.raises(InputError, match="row 2: agent1: a name is"):
        rate(["b", None])


@pytest.mark.parametrize("other", ["more/b.parquet", "b.csv", "b.PARQUET"])
def test_a_folder_with_files_that_would_be_left_out_is_refused(other, home, tiltyard):
    for name in ("a.parquet", other):
        (path := Path("results", name)).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"agent0": ["a"], "agent1": ["b"], "score": [1]}), path)
    assert "would be left out" in tiltyard("rate", "results").err


def test_rows_above_the_header_are_no_title(home, tiltyard):
    Path("results.csv").write_text("a,b,1\nagent0,agent1,score\na,b,0\n")
    assert "line 1: this looks like a row" in tiltyard("rate", "results.csv").err
