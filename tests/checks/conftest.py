import pytest

from tests.support.verdicts import Oracles


@pytest.fixture(scope="session")
def oracles():
    peers = Oracles()
    yield peers
    peers.close()
