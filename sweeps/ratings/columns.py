"""Which of a table's columns hold the agents and the result: by their usual names, or as the user says."""

from collections.abc import Mapping, Sequence

from ..specs.jobs import ROLES

_AGENTS = (
    ("agent0", "agent1"),
    ("left", "right"),
    ("modela", "modelb"),
    ("hometeam", "awayteam"),
    ("home", "away"),
    ("white", "black"),
    ("player1", "player2"),
)
_POINTS = (("points0", "points1"), ("homescore", "awayscore"), ("homegoals", "awaygoals"))
_RESULTS = ({"score", "wins", "draws", "losses"}, {"winner"}, {"points0", "points1"})  # the kinds, as preferred


def plain_name(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def find_roles(header: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Each role's column, by its plain name. Nothing unless both agents are there, so this also finds the header."""
    names = {*map(plain_name, header)}
    named = {role: plain_name(name) for role, name in given.items() if plain_name(name) in names}
    free = names - {*named.values()}
    roles = {role: role for role in ROLES if role in free}
    for wanted, choices in ((("agent0", "agent1"), _AGENTS), (("points0", "points1"), _POINTS)):
        roles |= zip(wanted, next((two for two in choices if {*two} <= free), ()), strict=False)
    if roles.get("agent0") == "white" and "result" in free:
        roles.setdefault("winner", "result")
    roles |= named
    if not {"agent0", "agent1"} <= roles.keys():
        return {}
    # In a table that is not made for Tiltyard, a column `score` may be anything.
    kinds = _RESULTS if roles["agent0"] == "agent0" else (*_RESULTS[1:], _RESULTS[0])
    chosen = next((kind for known in (named, roles) for kind in kinds if kind & known.keys()), set())
    unused = set().union(*_RESULTS) - chosen
    return {role: name for role, name in roles.items() if role not in unused}
