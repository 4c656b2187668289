"""The settings of the manual's site, which `make docs` builds with Sphinx."""

from importlib import metadata

import typer
from sphinx.application import Sphinx

from tiltyard.sweeps.cli import build_app

project = "Tiltyard"
release = metadata.version("tiltyard")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

# The source is the whole repository, so that a relative link means the same there and on the site.
# A link to a file that is no page, such as an example, gets a copy of that file.
root_doc = "docs/index"
include_patterns = ["docs", "docs/**", "README.md", "CONTRIBUTING.md", "CHANGELOG.md"]
exclude_patterns = [".*", "build"]
myst_heading_anchors = 4

default_role = "code"  # as backquotes mean in the docstrings
autodoc_typehints = "none"
add_module_names = False
maximum_signature_line_length = 100

html_theme = "furo"
html_title = "Tiltyard"
html_static_path = html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False


def add_command_help(app: Sphinx, page: str, source: list[str]) -> None:
    """End the command reference with each command's own `--help`."""
    if page != "docs/reference/commands":
        return
    names = [command.name or "" for command in build_app(()).registered_commands]
    group = typer.main.get_command(build_app(names))
    for name in sorted(names):
        command = group.commands[name]
        text = command.get_help(typer.Context(command, info_name=f"tiltyard {name}", terminal_width=88))
        source[0] += f"\n## `{name}`\n\n```text\n{text}\n```\n"


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_command_help)
