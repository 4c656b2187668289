"""Each public function has a full docstring, whose example runs."""

import doctest
import inspect
from pathlib import Path

import pytest

from tiltyard import sweeps
from tiltyard.agents.agent import player
from tiltyard.agents.own import compiled_agent, python_agent
from tiltyard.cluster import connect

JOBS = [getattr(sweeps, name) for name in [*sweeps.__all__, "list"] if name.islower()]


@pytest.mark.parametrize(
    "function", [*JOBS, player, compiled_agent, python_agent, connect], ids=lambda one: one.__name__
)
def test_the_docstring_names_every_argument_and_its_example_runs(function, home):
    text = inspect.getdoc(function)
    assert [name for name in inspect.signature(function).parameters if f" {name}: " not in text.replace("*", "")] == []
    example = doctest.DocTestParser().get_doctest(text, {function.__name__: function, "Path": Path}, "", "", 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > 0 == outcome.failed
