"""Errors, worded for the person who typed the command."""

from collections.abc import Iterable
from difflib import get_close_matches

AS_LIST = "Write a list in brackets, as in [a, b]."

_MOST_LISTED = 30


class InputError(ValueError):
    """The user's input is wrong. Nothing has been played or written."""


class AgentError(RuntimeError):
    """A job cannot give its result, because a user's agent does not play."""


class GameError(RuntimeError):
    """A job cannot give its result, because a user's game does not play."""


class ReplayError(RuntimeError):
    """A match cannot be played again as it was stored."""


def quoted(value: object) -> str:
    """A value of any length, fit for a one-line message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:60]}…{text[-10:]}"


def unknown(kind: str, name: str, allowed: Iterable[str]) -> str:
    """Say that `name` is not among `allowed`, and which of them was probably meant."""
    names = list(allowed)
    near = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    if "," in name and name.partition(",")[0].strip() in names:
        hint = f" {AS_LIST}"
    listed = ", ".join(names[:_MOST_LISTED]) + (", …" if len(names) > _MOST_LISTED else "")
    return f"unknown {kind} {quoted(name)}.{hint} Allowed: {listed or 'none'}."
