"""A Citus coordinator and two workers, from the Postgres of GEOTWEETS_TEST_BIN or another."""

import itertools
import os
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg2

from geotweets.cluster.loopback import HOST, LoopbackCluster, find_citus, includes_citus

from .archive import Archive, administer, wait_until
from .servers import PASSWORD_ROLE, SYSTEM_BIN, reachable_folder

BIN_DIR = Path(SYSTEM_BIN) if SYSTEM_BIN else find_citus()
HAS_CITUS = BIN_DIR and includes_citus(BIN_DIR)
# Set it to run any test against a Citus cluster, where `archive` is then distributed.
ON_CLUSTER = bool(os.environ.get("GEOTWEETS_TEST_CLUSTER"))
# The roles that tests make reach the workers as a site's would, by the coordinator's address.
ACCESS = f"""
local all geotweets_owner reject
local all +{PASSWORD_ROLE} scram-sha-256
local all all trust
host all postgres,geotweets_owner all scram-sha-256
host all all {HOST}/32 trust
"""

_numbers = itertools.count(1)


@contextmanager
def throwaway_cluster():
    settings = {"fsync": "off", "shared_buffers": "32MB"}
    settings["allow_in_place_tablespaces"] = "on"  # Workers cannot share one folder.
    os_user = "nobody" if os.geteuid() == 0 else None
    with reachable_folder() as folder:
        if (BIN_DIR.parent / "lib/pg_cron.so").exists():
            settings["shared_preload_libraries"] = "citus,pg_cron"
            settings["cron.host"] = str(folder / "coordinator")
        with LoopbackCluster(folder, BIN_DIR, settings, ACCESS, os_user).running() as cluster:
            for node in cluster.nodes:
                administer(node, f"CREATE ROLE {PASSWORD_ROLE}")
            yield cluster


@contextmanager
def cluster_database(cluster, template=None):
    """A database on every node: a copy of the template, or else an empty one with Citus."""
    name = f"spread_{next(_numbers)}"
    with ExitStack() as cleanup:
        archive = Archive(cluster.coordinator, name, cleanup.enter_context(reachable_folder()))
        for node in reversed(cluster.nodes):
            administer(node, f"CREATE DATABASE {name} TEMPLATE {template or 'template0'}")
            cleanup.callback(administer, node, f"DROP DATABASE {name}")
        cleanup.callback(close_database, cluster, name)
        cleanup.callback(archive.disconnect)
        if not template:
            cluster.join(name)
        yield archive


def close_database(cluster, name):
    """Citus keeps connecting to each of its databases, which then cannot be copied or dropped."""
    ending = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = %s"
    for node in cluster.nodes:
        administer(node, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    for node in cluster.nodes:
        wait_until(lambda node=node: on_node(node, "postgres", ending, name) == [(0,)])


def on_node(node, database, sql, *params):
    with closing(psycopg2.connect(node.dsn(database))) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(sql, params or None)
        return cursor.fetchall() if cursor.description else None
