"""Opponent models: fitted, tried on unseen seeds, and written to the run as models.yaml."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.stats import norm

from .....agents.battle.formation import FormationParameters
from .....agents.battle.models import FEATURES, MODELS_FILE, Models, OpponentModel, shipped_models
from ....jobs.job import Job
from ....jobs.studies import Findings
from ....report.blocks import Block, Cell, Plot, Table
from ....report.cells import estimate_cell
from ....stats.intervals import wilson
from ....store.files import to_yaml
from .settings import KNOWN, UNSEEN, Settings
from .training import Arena, Outcome, SamplerRun, Watch, one_model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADER = (
    "# Written by `tiltyard study formations`, which keeps the opening that it finds here.\n"
    "# The opening is the result of `tiltyard sweep examples/formation-sweep.yaml`.\n"
)


def recognise(job: Job, settings: Settings, seed: int) -> tuple[Findings, dict[str, str]]:
    """Also returns the known opponent that each unseen one is most often taken for."""
    models, games = _fit(job, settings, seed), 2 * settings.pairs
    job.run.write(MODELS_FILE.name, _HEADER + to_yaml(models.model_dump(mode="json")))
    tasks = {name: Watch(Arena(name, seed, f"recognition {name}"), models, games) for name in KNOWN | UNSEEN}
    seen = job.run_all("Classifying", tasks)
    taken_for = {name: {known: seen[name]["models"].count(index) for index, known in enumerate(KNOWN)} for name in seen}
    accuracy = wilson(sum(taken_for[name][name] for name in KNOWN) / (games * len(KNOWN)), games * len(KNOWN))
    rows: list[list[Cell | str]] = [
        [name, "known" if name in KNOWN else "unseen", *(f"{count / games:.1%}" for count in counts.values())]
        for name, counts in taken_for.items()
    ]
    caption = (
        f"{games} matches each, on seeds that the models were not fitted to. "
        f"Known opponents: {estimate_cell(accuracy, '.1%')} right. "
        "The paper got all three right, and took all three unseen ones for WarsawB."
    )
    blocks: list[Block] = [
        Table("What each opponent is taken for", ["opponent", "", *KNOWN], rows, caption, text_columns=2),
        Plot(
            "Likelihoods of the three features",
            partial(_draw_likelihoods, models, seen),
            "Each scaled to a peak of 1. Dashed lines mark the means of the unseen opponents.",
            (9, 3),
        ),
    ]
    figures = {"classification": {"accuracy": asdict(accuracy), "taken_for": taken_for}}
    likeliest = {name: max(KNOWN, key=taken_for[name].__getitem__) for name in UNSEEN}
    return Findings(blocks, figures, {"classification_accuracy": accuracy.value}), likeliest


def _fit(job: Job, settings: Settings, seed: int) -> Models:
    opening = shipped_models().opening
    arenas = {name: Arena(name, seed, f"modelling {name}", opening) for name in KNOWN}
    watches = {name: Watch(arena, one_model(opening, opening), 2 * settings.pairs) for name, arena in arenas.items()}
    seen = job.run_all("Observing", watches)
    searches = {name: SamplerRun(arena, settings.responses, "tpe") for name, arena in arenas.items()}
    found = job.run_all("Finding responses", searches)
    opponents = {
        name: OpponentModel.fit(np.array(seen[name]["features"]), FormationParameters(**found[name]["formation"]))
        for name in KNOWN
    }
    return Models(opening=opening, opponents=opponents)


def _draw_likelihoods(models: Models, seen: Mapping[str, Outcome], figure: "Figure") -> None:
    for index, (axes, feature) in enumerate(zip(figure.subplots(1, len(FEATURES), sharey=True), FEATURES, strict=True)):
        for name, model in models.opponents.items():
            spread = np.linspace(-4, 4, 81)
            values = model.mean[index] + spread * model.deviation[index]
            axes.plot(values[values >= 0], (norm.pdf(spread) / norm.pdf(0))[values >= 0], label=name)
        for colour, name in enumerate(UNSEEN, len(KNOWN)):
            axes.axvline(np.mean(seen[name]["features"], axis=0)[index], color=f"C{colour}", linestyle="--", label=name)
        axes.set(xlabel=feature)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
