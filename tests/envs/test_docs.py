"""The code in the docs on environments and look-ahead runs, as do the examples in the docstrings."""

import doctest
import inspect
import re

import pytest
from support import ROOT

from tiltyard.agents import envs
from tiltyard.agents.skirmish import rating_net

FUNCTIONS = [*(getattr(envs, name) for name in envs.__all__ if name.islower()), rating_net]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda one: one.__name__)
def test_the_example_in_the_docstring_runs(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(function), {function.__name__: function}, "", "", 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > 0 == outcome.failed


def test_the_first_example_of_each_page_runs(capsys):
    names = {}
    for page in ("guides/environments.md", "guides/look-ahead.md"):
        exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1], names)
    assert names["rewards"].shape == (256,)
    assert len({line.split()[1] for line in capsys.readouterr().out.splitlines()}) > 2
