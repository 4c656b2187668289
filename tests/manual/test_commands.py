"""The commands that the manual shows are valid, and those of the README and the guides run."""

from functools import cache

import pytest
import typer
from manual_pages import PAGES, blocks, code

from tiltyard import sweeps
from tiltyard.agents import envs
from tiltyard.sweeps.cli import build_app

# The other tutorials run at full size, in test_tutorials.py.
FOLLOWED = (
    "README.md",
    "docs/guides/",
    "docs/reference/reports.md",
    "docs/reference/runs.md",
    "docs/tutorials/policy.md",
    "docs/tutorials/rating-net.md",
)


def commands(page):
    return [words for block in blocks(page) for words in block.commands() if words[0] == "tiltyard"]


def is_followed(page):
    return page.startswith(FOLLOWED) and any(block.commands_to_run() for block in blocks(page))


@cache
def command_named(name):
    return typer.main.get_command(build_app([name])).commands[name]


@pytest.mark.parametrize("page", [*filter(commands, PAGES)])
def test_the_command_line_accepts_every_command(page):
    for _, name, *arguments in commands(page):
        if "--help" not in arguments:
            command_named(name).make_context(name, arguments)  # raises for a wrong flag or value


@pytest.mark.parametrize("page", [*filter(is_followed, PAGES)])
def test_the_commands_run(page, follow):
    assert all(follow(page))  # each has succeeded, and has printed something


def test_the_reference_has_every_job_and_environment():
    functions = "".join(code("docs/reference/python.md", "{eval-rst}"))
    assert [name for name in (*sweeps.__all__, *envs.__all__) if f":: {name}\n" not in functions] == []
