import pytest
from playthroughs import playthrough, playthrough_file

from tiltyard.agents.agent import GAMES


@pytest.mark.parametrize("name", GAMES)
def test_each_game_plays_as_its_stored_playthrough_shows(name: str) -> None:
    assert playthrough(name) == playthrough_file(name).read_text(), "see `make signatures`"
