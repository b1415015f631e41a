import pytest

from server.battle import Battle
from tests.server.battle.skirmish import GAME


@pytest.fixture
def path(tmp_path):
    return tmp_path / "friday night #1.battle"


@pytest.fixture
def battle(path):
    with Battle.start(path, GAME) as battle:
        yield battle
