"""Two positions in which lookahead takes a city and keeps it."""

from dataclasses import asdict
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from ....sim.empire import GAME
from ....sim.empire.diagram import diagram
from ....sim.empire.state import SIZE
from ...batch import Fixture
from ...job import Job
from ...report.blocks import Block, Cell, Plot, Table
from ...report.cells import score_cell
from ...report.page import COLOURS
from ...spec import entrant, venue
from ...stats.intervals import wilson
from .. import Findings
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
        Fixture(venue(GAME, scenario), entrant(GAME.name, agent), opponent, seed, PURPOSE, swap_sides=False)
        for scenario, agent in product(_SCENARIOS, _AGENTS)
    ]
    films = list(job.run_all("Filming", {one.series: partial(_film, one, seeds) for one in fixtures}).values())
    rows: list[list[Cell | str]] = []
    figures = []
    for film in films:
        held, score = wilson(film["held"], seeds), wilson(film["score"], seeds)
        rows.append([film["scenario"], film["agent"], score_cell(held), score_cell(score)])
        figures.append(film | {"held": asdict(held), "score": asdict(score)})
    header = ["position", "side 0", f"owns the city from turn {_TAKEN_BY} to {_HELD_UNTIL}", "score"]
    caption = f"Against {_OPPONENT}, on {seeds:,} seeds, which decide only how ties between moves fall."
    blocks: list[Block] = [Table("Two positions", header, rows, caption, text_columns=2)]
    for scenario in _SCENARIOS:
        caption = f"{GAME.load_scenario(scenario).description} Side 0 is blue, and a city has its owner's colour."
        own = [film for film in films if film["scenario"] == scenario]
        blocks.append(Plot(f"The position {scenario}", partial(_draw, own), caption, size=(10, 3.7)))
    return Findings(blocks, {"positions": figures})


def _film(fixture: Fixture, count: int) -> dict[str, Any]:
    table, seeds = GAME.table(fixture.venue.scenario), fixture.seeds(range(count))
    first, second = (player.seat() for player in fixture.players)
    openings = [table.film(first, second, seed)[: _HELD_UNTIL + 1] for seed in seeds]
    return {
        "scenario": fixture.venue.label,
        "agent": fixture.first.label,
        "held": sum(bool(frames.cities[_TAKEN_BY:, 0].all()) for frames in openings) / count,
        "score": float(table.play(first, second, seeds)["score"].mean()),
        "diagrams": [diagram(state, table.world) for state in openings[0]],
    }


def _draw(films: list[dict[str, Any]], figure: "Figure") -> None:
    for panels, film in zip(figure.subplots(len(films), len(_SHOWN_TURNS)), films, strict=True):
        panels[0].set_ylabel(film["agent"])
        for axes, turn in zip(panels, _SHOWN_TURNS, strict=True):
            axes.set_title(f"after turn {turn}" if turn else "start")
            _draw_board(axes, film["diagrams"][: turn + 1][-1])


def _draw_board(axes: "Axes", text: str) -> None:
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
                axes.text(column, row, word[1:], color="white", size=7, ha="center", va="center_baseline")
