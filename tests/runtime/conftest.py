import pytest
from board import HERE, Board

TRUTH = {"req": 1, "size": 3, "level": 4, "key": 40, "ack": 1, "phase": 2, "pin.a": 1, "pin.b": 1}
TRUTH |= {"far.c": 1, "far.n": 3, "far.busy": 4, "far.noise": 8, "count": 10}


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    board = Board(tmp_path_factory.mktemp("dice"), TRUTH)
    board.build(HERE / "dice.toml", [HERE / "dice.v"])
    return board


@pytest.fixture
def board(built):
    """The emitter of dice.toml, from its reset on."""
    with built.powered():
        yield built
