"""Two positions in which lookahead takes a city and keeps it."""

from dataclasses import asdict
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from .....sim.empire import GAME
from .....sim.empire.diagram import diagram
from .....sim.empire.state import SIZE
from ....jobs.job import Job
from ....jobs.studies import Findings
from ....play.entrants import entrant
from ....play.fixture import Fixture, named_scenario
from ....report.blocks import Block, Cell, Plot, Table
from ....report.cells import score_cell
from ....report.figures import COLOURS, panels
from ....stats.intervals import wilson
from .strength import PURPOSE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SCENARIOS = ("guard", "raid")
_AGENTS = ("hierarchical", "greedy")
_OPPONENT = "hierarchical"
_TAKEN_BY, _HELD_UNTIL = 3, 8  # turns
_SHOWN_TURNS = (0, 1, 3, 5, 7, 8)
_COLOUR_OF = {"a": COLOURS[0], "b": COLOURS[1], "*": COLOURS[-1]}


def play_examples(job: Job, seeds: int, seed: int) -> Findings:
    opponent = entrant(GAME.name, _OPPONENT)
    fixtures = [
        Fixture(named_scenario(GAME, scenario), entrant(GAME.name, agent), opponent, seed, PURPOSE, swap_sides=False)
        for scenario, agent in product(_SCENARIOS, _AGENTS)
    ]
    recordings = list(job.run_all("Recording", {one.series: partial(_record, one, seeds) for one in fixtures}).values())
    rows: list[list[Cell | str]] = []
    figures = []
    for recording in recordings:
        held, score = wilson(recording["held"], seeds), wilson(recording["score"], seeds)
        rows.append([recording["scenario"], recording["agent"], score_cell(held), score_cell(score)])
        figures.append(recording | {"held": asdict(held), "score": asdict(score)})
    header = ["position", "side 0", f"owns the city from turn {_TAKEN_BY} to {_HELD_UNTIL}", "score"]
    caption = f"Against {_OPPONENT}, on {seeds:,} seeds, which decide only how ties between moves fall."
    blocks: list[Block] = [Table("Two positions", header, rows, caption, text_columns=2)]
    for scenario in _SCENARIOS:
        caption = f"{GAME.load_scenario(scenario).description} Side 0 is blue, and a city has its owner's colour."
        own = [recording for recording in recordings if recording["scenario"] == scenario]
        blocks.append(Plot(f"The position {scenario}", partial(_draw, own), caption, size=(10, 3.7)))
    return Findings(blocks, {"positions": figures})


def _record(fixture: Fixture, count: int) -> dict[str, Any]:
    runner, seeds = GAME.runner(fixture.scenario.definition), fixture.seeds(range(count))
    first, second = (player.bind() for player in fixture.players)
    openings = [runner.states(first, second, seed)[: _HELD_UNTIL + 1] for seed in seeds]
    return {
        "scenario": fixture.scenario.label,
        "agent": fixture.first.label,
        "held": sum(bool(frames.cities[_TAKEN_BY:, 0].all()) for frames in openings) / count,
        "score": float(runner.play(first, second, seeds)["score"].mean()),
        "diagrams": [diagram(state, runner.world) for state in openings[0]],
    }


def _draw(recordings: list[dict[str, Any]], figure: Figure) -> None:
    boards = panels(figure, len(recordings) * len(_SHOWN_TURNS), len(_SHOWN_TURNS), on_phone=2)
    for axes, (recording, turn) in zip(boards, product(recordings, _SHOWN_TURNS), strict=True):
        axes.set(title=f"after turn {turn}" if turn else "start", ylabel="" if turn else recording["agent"])
        _draw_board(axes, recording["diagrams"][: turn + 1][-1])


def _draw_board(axes: Axes, text: str) -> None:
    edges = [line - 0.5 for line in range(SIZE + 1)]
    axes.set(xlim=(edges[0], edges[-1]), ylim=(edges[-1], edges[0]), xticks=edges, yticks=edges, aspect="equal")
    axes.tick_params(length=0, labelbottom=False, labelleft=False)
    axes.grid(color="0.88", linewidth=0.5)
    axes.spines[:].set(visible=True, color="0.7")
    for square, word in enumerate(text.split()):
        if colour := _COLOUR_OF.get(word[0].lower()):
            row, column = divmod(square, SIZE)
            if not word[0].islower():
                axes.fill_between(edges[column : column + 2], edges[row], edges[row + 1], color=colour, alpha=0.45)
            if word[1:].isdigit():
                axes.plot(column, row, "o", color=colour, markersize=8.5)
                axes.text(column, row, word[1:], color="white", size=7.5, ha="center", va="center_baseline")
