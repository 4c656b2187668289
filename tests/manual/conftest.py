import runpy
import shutil
import sys
from pathlib import Path

import pytest
from manual_pages import blocks
from support import ROOT

# Added to a command to make it quick. Of two equal flags, the last one counts.
SMALLER = {
    "compare": "--pairs 4",
    "duel": "--pairs 48",
    "ladder": "--within 100",
    "sweep": "--matches 32 --holdout-pairs 2",
    "tournament": "--pairs 16",
    "train": "--matches 20 --epochs 1 --pairs 2",
    "examples/train_policy.py": "--decisions 1000",
}


@pytest.fixture
def follow(home, tiltyard, monkeypatch):
    """Save a page's files and run its commands in order, in a folder like a checkout. Returns what each printed."""
    for folder in ("examples", "agents/skirmish/tuning"):
        shutil.copytree(ROOT / folder, folder)

    def run(words):
        if words[0] == "cd":
            monkeypatch.chdir(words[1])
        elif words[0] == "python":
            monkeypatch.setattr(sys, "argv", words[1:])
            runpy.run_path(words[1], run_name="__main__")
        else:
            outcome = tiltyard(*words[1:])
            assert outcome.status == 0, (words, outcome.out, outcome.err)
            yield outcome.out

    def follow(page, *, full_size=False):
        printed = []
        for block in blocks(page):
            if block.save_as:
                Path(block.save_as).write_text(block.text)
            for words in block.commands_to_run():
                printed += run(words if full_size else words + SMALLER.get(words[1], "").split())
        return printed

    return follow
