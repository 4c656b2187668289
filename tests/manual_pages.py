"""Reading the manual's pages as a reader does: the files to save, and the commands to type."""

import re
import shlex
from typing import NamedTuple

from support import ROOT

PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))]

_BLOCK = re.compile(r"^```(?P<language>\S*)\n(?P<text>.*?)^```$", re.DOTALL | re.MULTILINE)
_SAVE = re.compile(r"Save\s+this\s+as\s+`([^`]+)`[.:]\s*\Z")
_NOT_RUN = re.compile(r"<!-- not run: .* -->\s*\Z")
# A command may follow variables such as A=b or the launcher srun, and ends at &, && or |.
_COMMAND = re.compile(r"^(?:\w+=\S+ |srun .*? )*((?:tiltyard|cd|python examples/)\b[^&|\n]*)", re.MULTILINE)


class Block(NamedTuple):
    language: str
    text: str
    save_as: str | None  # the paragraph above ends with "Save this as `NAME`."
    can_run: bool  # False under a comment <!-- not run: the reason -->

    def commands(self):
        """The words of each command that is Tiltyard's, runs an example or changes the folder."""
        lines = _COMMAND.findall(self.text.replace("\\\n", " ")) if self.language == "sh" else []
        return [shlex.split(line, comments=True) for line in lines]

    def commands_to_run(self):
        """Without those that serve until they are stopped, or that need a cluster or a GPU."""
        return [
            words
            for words in self.commands()
            if self.can_run and words[1] not in ("ui", "node") and not {"--address", "cuda"} & set(words)
        ]


def blocks(page):
    text = (ROOT / page).read_text()
    for found in _BLOCK.finditer(text):
        before = text[: found.start()]
        saved = _SAVE.search(before)
        yield Block(found["language"], found["text"], saved and saved[1], not _NOT_RUN.search(before))


def code(page, language):
    return [block.text for block in blocks(page) if block.language == language]
