"""The words that many reports use, each explained once."""

from collections.abc import Sequence

INTERVAL = {"ranges": "Those in small print or in brackets are 95% intervals: the true value very likely lies within."}
SCORE = {"score": "The share of the points won, with 1 for a win and ½ for a draw. An even match is 50%."}
ELO = {"Elo": "A rating. A lead of 100 means a score of 64%, and one of 400 a score of 91%."}
RECORD = {"W-D-L": "Wins, draws and losses."}
PAIR = {"pair": "Two matches with the same start and the same dice, in which the agents swap sides."}
_STATISTICS = {
    "alive": "The units{} that are left at the end.",
    "hp": "The hit points{} that are left at the end.",
    "ticks": "The length of a match, in the steps of the game.",
}


def margin(measure: str = "") -> dict[str, str]:
    """`measure` is the game's own description."""
    return {"margin": f"By how much a match is won or lost{f': {measure}' if measure else ''}."}


def statistics(columns: Sequence[str]) -> dict[str, str]:
    """For those of the columns that the built-in games log. What others mean, only a user's game knows."""
    return {
        name: _STATISTICS[stem].format(f" of side {name[-1]}" if name != stem else "")
        for name in columns
        if (stem := name.rstrip("01")) in _STATISTICS
    }
