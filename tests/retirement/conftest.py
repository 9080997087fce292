import pytest

from support.retirement import RETIRE, load_september


@pytest.fixture
def loaded(archive):
    load_september(archive)
    return archive


@pytest.fixture
def retired(loaded):
    loaded.call(RETIRE)
    return loaded
