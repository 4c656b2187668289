"""How exactly a ladder places a newcomer, against a gauntlet, on simulated agents whose true ratings are known."""

import argparse
import math

import numpy as np
from scipy.special import expit

from tiltyard.sweeps.stats.intervals import Z, wilson
from tiltyard.sweeps.stats.placement import Goal, ladder_ratings, ladder_tally, place
from tiltyard.sweeps.stats.ratings import ELO_PER_LOGIT
from tiltyard.sweeps.stats.tally import Ints, Matches, Tally

AGENTS, SPREAD, WITHIN = 30, 1500, 20


class SimulatedGame:
    """`chances[a, b]` is that of a beating b. Each pair keeps its results once they are drawn."""

    def __init__(self, chances: np.ndarray, random: np.random.Generator) -> None:
        self._chances, self._random = chances, random
        self._pairs = np.zeros(chances.shape, np.int64)
        self._rows = np.zeros((4, 0), np.int64)

    def play(self, pairs: Ints) -> list[Tally]:
        more = np.maximum(pairs - self._pairs, 0).ravel()
        agent0, agent1 = np.divmod(np.arange(more.size).repeat(more), len(pairs))
        pair = self._pairs[agent0, agent1] + np.arange(more.sum()) - (more.cumsum() - more).repeat(more)
        score = self._random.random(len(pair)) < self._chances[agent0, agent1]
        self._rows, self._pairs = np.hstack([self._rows, [agent0, agent1, score, pair]]), np.maximum(pairs, self._pairs)
        agent0, agent1, score, pair = self._rows
        counted = np.flatnonzero(pair < pairs[agent0, agent1])
        return [ladder_tally(Matches(agent0, agent1, score.astype(float), pair), counted, len(pairs))]


def trial(seed: int) -> dict[str, float]:
    """The last agent joins, 20 to 100 Elo above the best."""
    random = np.random.default_rng(seed)
    elo = np.r_[0, random.uniform(0, SPREAD, AGENTS - 2), SPREAD, SPREAD + random.uniform(20, 100)]
    game = SimulatedGame(expit((elo[:, None] - elo) / ELO_PER_LOGIT), random)
    is_new, everyone = np.arange(AGENTS + 1) == AGENTS, np.ones(AGENTS + 1, bool)
    before = place(Goal(~is_new, ~is_new, 1, WITHIN, seed), np.zeros((AGENTS + 1, AGENTS + 1), np.int64), game.play)
    after = place(Goal(everyone, is_new, 1, WITHIN, seed), before, game.play)
    played = (after - before).sum()
    figures = {"founding": before.sum(), "played": played, "others": (after - before)[:-1, :-1].sum()}
    gauntlet = before + math.ceil(3 * played / (2 * AGENTS)) * (is_new[:, None] != is_new)
    for name, pairs in {"ladder": after, "gauntlet": gauntlet}.items():
        ratings, _ = ladder_ratings(game.play(pairs)[0], everyone)
        errors, halves = ratings.elo - ratings.elo.mean() - (elo - elo.mean()), Z * ratings.error
        holds = abs(errors) <= halves
        own = {"square": errors[-1] ** 2, "half": halves[-1], "holds": holds[-1], "all hold": holds.mean()}
        figures |= {f"{name} {key}": value for key, value in own.items()}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=10_000)
    given = parser.parse_args()
    trials = [trial(given.first_seed + number) for number in range(given.runs)]
    values = {key: np.array([one[key] for one in trials], float) for key in trials[0]}
    mean = {key: own.mean() for key, own in values.items()}
    print(f"Matches: {mean['founding']:,.0f} to start the ladder, and {mean['played']:,.0f} to add the newcomer,")
    print(f"of which {mean['others']:,.0f} are between other agents. The gauntlet gets three times as many.")
    for name in ("ladder", "gauntlet"):
        error, holds = math.sqrt(mean[f"{name} square"]), wilson(mean[f"{name} holds"], given.runs)
        print(
            f"{name}: RMS error {error:.1f} ± {Z * error / math.sqrt(2 * given.runs):.1f} Elo; its interval is "
            f"±{mean[f'{name} half']:.1f} and holds the truth in {holds.value:.1%} of runs ({holds.low:.1%} to "
            f"{holds.high:.1%}); those of all agents hold it in {mean[f'{name} all hold']:.1%}."
        )
    gains = values["gauntlet square"] - values["ladder square"]
    half = Z * gains.std() / math.sqrt(given.runs)
    print(f"The ladder's mean squared error is lower by {gains.mean():.1f} ± {half:.1f}.")


if __name__ == "__main__":
    main()
