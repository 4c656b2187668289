"""What each parameter of a sweep does, as a table and as a panel for each."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from optuna.distributions import CategoricalDistribution

from ..search.effects import Effect
from ..search.objective import Objective, value_name
from ..search.space import Space, present_value
from .blocks import Cell, Plot, Table
from .cells import estimate_cell
from .figures import COLOURS, panels, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANELS_ACROSS = 4


def effects_table(objective: Objective, chosen: Mapping[str, Any], effects: Mapping[str, Effect]) -> Table:
    form = "+z.1%" if objective.is_share else "+z.2f"
    rows: list[list[Cell | str]] = [
        [name, shown(present_value(objective, name)), shown(chosen[name])] for name in effects or chosen
    ]
    if not effects:
        return Table(
            "Parameters", ["", "default", "chosen"], rows, "The trials are too few to show effects.", text_columns=3
        )
    for row, effect in zip(rows, effects.values(), strict=True):
        row += [_alike(effect), estimate_cell(effect.effect, form)]
    meanings = {
        "about as good": "The values that are not shown to be worse than the chosen one.",
        "effect": f"How much the parameter matters: the {value_name(objective.measure)} at its best value less that at "
        "its worst, with the others as chosen. It comes from a model of the search's matches.",
    }
    return Table("Parameters", ["", "default", "chosen", "about as good", "effect"], rows, "", 4, meanings)


def _alike(effect: Effect) -> str:
    if len(effect.values) == 1:
        return "no other was tried"
    if not effect.is_range:
        return "any" if effect.alike == effect.values else ", ".join(map(shown, effect.alike))
    low, high = effect.alike
    return (
        "any" if (low, high) == (effect.values[0], effect.values[-1]) else " to ".join(map(shown, sorted({low, high})))
    )


def shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def effects_plot(objective: Objective, space: Space, chosen: Mapping[str, Any], effects: Mapping[str, Effect]) -> Plot:
    caption = (
        "Each parameter alone, with the others as chosen. The dot is the chosen value, and the dashes the default."
    )
    return Plot("Effects", partial(_draw_effects, objective, space, chosen, effects), caption, panels_size(space))


def _draw_effects(
    objective: Objective, space: Space, chosen: Mapping[str, Any], effects: Mapping[str, Effect], figure: Figure
) -> None:
    for name, axes in parameter_panels(figure, space, [*effects], value_name(objective.measure)).items():
        effect, place = effects[name], space.distributions[name].to_internal_repr
        places, (mean, low, high) = [*map(place, effect.values)], effect.curve
        if effect.is_range:
            axes.fill_between(places, low, high, color=COLOURS[0], alpha=0.2, linewidth=0)
            axes.plot(places, mean, color=COLOURS[0])
        else:
            axes.vlines(places, low, high, color=COLOURS[0])
            axes.plot(places, mean, "_", color=COLOURS[0], markersize=12)
        here = min(range(len(places)), key=lambda index: abs(places[index] - place(chosen[name])))
        axes.plot(places[here], mean[here], "o", color=COLOURS[1])
        if (default := present_value(objective, name)) == space.start[name]:
            axes.axvline(place(default), color="grey", linestyle="--", linewidth=1)
        if objective.is_share:
            axes.yaxis.set_major_formatter("{x:.0%}")


def panels_size(space: Space) -> tuple[float, float]:
    count = len(space.distributions)
    return min(2 + 3 * count, 10), 0.3 + 2.3 * math.ceil(count / _PANELS_ACROSS)


def parameter_panels(figure: Figure, space: Space, names: Sequence[str], measure: str) -> dict[str, Axes]:
    """Axes for each parameter. A choice lies at its index."""
    by_name = dict(zip(names, panels(figure, len(names), _PANELS_ACROSS, on_phone=2, sharey=True), strict=True))
    for name, axes in by_name.items():
        distribution = space.distributions[name]
        if isinstance(distribution, CategoricalDistribution):
            axes.set_xticks(range(len(distribution.choices)), map(str, distribution.choices), rotation=25)
            axes.set_xlim(-0.5, len(distribution.choices) - 0.5)
        elif distribution.log:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        axes.set(xlabel=wrapped(name, 1.6))
        if (place := axes.get_subplotspec()) and place.is_first_col():
            axes.set(ylabel=measure)
    return by_name
