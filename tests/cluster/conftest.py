import pytest

from support.cluster import cluster_database


@pytest.fixture
def archive(open_distributed):
    """In this folder it is distributed, also for the tests that are borrowed from others."""
    with open_distributed() as archive:
        yield archive


@pytest.fixture
def uninstalled(cluster):
    with cluster_database(cluster) as archive:
        yield archive
