"""Opponent models: fitted several times and tried on unseen seeds. The first fit is the run's models.yaml."""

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
from ....report.blocks import Answer, Block, Cell, Plot, Table
from ....report.cells import estimate_cell
from ....report.figures import panels
from ....stats.intervals import Estimate, mean_of, wilson
from ....stats.tally import Floats
from ....store.files import to_yaml
from .settings import KNOWN, PAPERS_RUNS, UNSEEN, Settings
from .training import Arena, Outcome, SamplerRun, Watch, one_model, settled

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADER = (
    "# Written by `tiltyard study formations`, which keeps the opening that it finds here.\n"
    "# The opening is the result of `tiltyard sweep examples/formation-sweep.yaml`.\n"
)


def recognise(job: Job, settings: Settings, seed: int) -> tuple[Findings, dict[str, list[str]]]:
    """Also returns, for each unseen opponent, the known one that each fit most often takes it for."""
    fits, games = _fit(job, settings, seed), settings.pairs // 2
    job.run.write(MODELS_FILE.name, _HEADER + to_yaml(fits[0].model_dump(mode="json")))
    tasks = {
        (name, fit): Watch(Arena(name, seed, f"recognition {name} {fit}"), models, games)
        for name in KNOWN | UNSEEN
        for fit, models in enumerate(fits)
    }
    outcomes = job.run_all("Classifying", tasks)
    seen = {name: [outcomes[name, fit] for fit in range(settings.fits)] for name in KNOWN | UNSEEN}
    chosen = {name: np.array([outcome["models"] for outcome in by_fit]) for name, by_fit in seen.items()}
    # Shaped [fit, known opponent].
    shares = {name: (models[..., None] == np.arange(len(KNOWN))).mean(axis=1) for name, models in chosen.items()}
    taken_for = {
        name: {known: share_over_fits(by_fit[:, index]) for index, known in enumerate(KNOWN)}
        for name, by_fit in shares.items()
    }
    right = np.mean([shares[name][:, index] for index, name in enumerate(KNOWN)], axis=0)
    accuracy = mean_of(right, unseen_step=1 / games).within(0, 1)
    rows: list[list[Cell | str]] = [
        [name, "known" if name in KNOWN else "unseen", *(estimate_cell(share, ".0%") for share in row.values())]
        for name, row in taken_for.items()
    ]
    caption = (
        f"The models were fitted {settings.fits} times, each time to {PAPERS_RUNS * settings.games} new matches of "
        f"each known opponent, and each fit was tried on {games} further matches of every opponent. The 95% intervals "
        f"are over fits. Known opponents: {estimate_cell(accuracy, '.1%')} right. "
        "The paper got all three right, and took all three unseen ones for WarsawB."
    )
    blocks: list[Block] = [
        Answer(f"A known opponent is recognised in {estimate_cell(accuracy, '.1%')} of matches."),
        Table("What each opponent is taken for", ["opponent", "", *KNOWN], rows, caption, text_columns=2),
        Plot(
            "Likelihoods of the three features",
            partial(_draw_likelihoods, fits[0], {name: by_fit[0] for name, by_fit in seen.items()}),
            "Of the first fit, each scaled to a peak of 1. Dashed lines mark the means of the unseen opponents.",
            (9, 3),
        ),
    ]
    likeliest = {name: [[*KNOWN][index] for index in shares[name].argmax(axis=1)] for name in UNSEEN}
    classification = {
        "accuracy": asdict(accuracy),
        "taken_for": {name: {known: asdict(share) for known, share in row.items()} for name, row in taken_for.items()},
        "likeliest": likeliest,
    }
    return Findings(blocks, {"classification": classification}, {"classification_accuracy": accuracy.value}), likeliest


def share_over_fits(shares: Floats) -> Estimate:
    """The mean of each fit's share of its matches, with an interval that includes the fitting.

    An unseen opponent lies far from every model, so one fit can take it for `line` in every match and the next for
    `squads`. The interval therefore counts each fit as one observation, however many matches it was tried on.
    """
    return wilson(float(shares.mean()), len(shares))


def _fit(job: Job, settings: Settings, seed: int) -> list[Models]:
    """Each fit sees as many matches as the paper's does: one for each game of its learning runs."""
    opening, games = settled(shipped_models().opening), PAPERS_RUNS * settings.games
    watches = {
        (name, fit): Watch(Arena(name, seed, f"observing {name} {fit}"), one_model(opening, opening), games)
        for name in KNOWN
        for fit in range(settings.fits)
    }
    seen = job.run_all("Observing", watches)
    arenas = {name: Arena(name, seed, f"modelling {name}", opening) for name in KNOWN}
    searches = {name: SamplerRun(arena, settings.responses, "tpe") for name, arena in arenas.items()}
    found = job.run_all("Finding responses", searches)

    def model(name: str, fit: int) -> OpponentModel:
        return OpponentModel.fit(np.array(seen[name, fit]["features"]), FormationParameters(**found[name]["formation"]))

    return [
        Models(opening=opening, opponents={name: model(name, fit) for name in KNOWN}) for fit in range(settings.fits)
    ]


def _draw_likelihoods(models: Models, seen: Mapping[str, Outcome], figure: Figure) -> None:
    for index, (axes, feature) in enumerate(
        zip(panels(figure, len(FEATURES), len(FEATURES), sharey=True), FEATURES, strict=True)
    ):
        for name, model in models.opponents.items():
            spread = np.linspace(-4, 4, 81)
            values = model.mean[index] + spread * model.deviation[index]
            axes.plot(values[values >= 0], (norm.pdf(spread) / norm.pdf(0))[values >= 0], label=name)
        for colour, name in enumerate(UNSEEN, len(KNOWN)):
            axes.axvline(np.mean(seen[name]["features"], axis=0)[index], color=f"C{colour}", linestyle="--", label=name)
        axes.set(xlabel=feature)
