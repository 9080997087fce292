"""No command runs code of the database's owner with the rights of a superuser."""

import pytest

from geotweets.database import Database
from support.archive import geotweets
from support.deliveries import deliver, hour, tweets
from support.pgbouncer import pgbouncer
from support.planted import has_run, planting
from support.servers import require

pytestmark = pytest.mark.one_server("Citus's own queries follow the database's search_path")


@pytest.fixture
def owner(uninstalled, new_role):
    role = new_role()
    uninstalled.call(f"ALTER DATABASE {uninstalled.name} OWNER TO {role}")
    return role


def install(archive):
    return ["install", "--data-dir", archive.data, "--output-dir", archive.output]


@pytest.fixture
def planted(uninstalled, owner):
    uninstalled.call(planting("theirs", owner))
    uninstalled.call(f"""
        SET ROLE {owner};
        ALTER DATABASE {uninstalled.name} SET search_path = theirs, pg_catalog;
        RESET ROLE
    """)
    return uninstalled


def test_the_databases_search_path_is_never_used(planted):
    for number in (0, 1):
        deliver(planted, "sbg", hour(number), tweets([1], at=hour(number)))
    planted.cli(*install(planted))
    for command in (["backfill", "--jobs", 2], ["verify"], ["doctor"], ["count"], ["install"]):
        planted.cli(*command)
    planted.cli("uninstall", "--drop-data", "--yes")
    assert not planted.value(has_run("theirs"))

    planted.psql("SELECT FROM pg_settings WHERE source <> 'client'")
    assert planted.value(has_run("theirs"))


def test_nor_behind_a_pooler(planted):
    with pgbouncer(planted) as dsn:
        for command in (install(planted), ["status"], ["extract", planted.folder / "all.csv"]):
            geotweets("--dsn", dsn, *command)
    assert not planted.value(has_run("theirs"))


def test_a_schema_with_our_name_is_refused_before_anything_is_done(uninstalled, owner):
    uninstalled.call(planting("geotweets", owner))
    uninstalled.call(f"SET ROLE {owner}; CREATE TABLE geotweets.migrations (); RESET ROLE")
    for options in ([], ["--distribute"]):
        refused = uninstalled.cli(*install(uninstalled), *options, check=False)
        assert "geotweets did not make it" in refused.stderr
    for command in ("status", "uninstall"):
        assert "not installed" in uninstalled.cli(command, check=False).stderr
    assert "does not belong to geotweets_owner" in uninstalled.cli("doctor", check=False).stdout
    assert not uninstalled.value(has_run("geotweets"))


def test_a_schema_named_cron_is_not_taken_for_pg_crons(archive, new_role):
    require(archive.value("SELECT current_setting('cron.database_name', TRUE)"), "pg_cron")
    role = new_role()
    with Database(archive.server.dsn()) as home:
        home.execute(
            f"DROP EXTENSION IF EXISTS pg_cron; GRANT CREATE ON DATABASE postgres TO {role}"
        )
        home.execute(planting("cron", role))
        try:
            home.execute(f"SET ROLE {role}; CREATE VIEW cron.job AS SELECT nextval('cron.calls')")
            for command in ("install", "doctor", "uninstall"):
                archive.cli(command)
            assert not home.value(has_run("cron"))
        finally:
            home.execute("RESET ROLE; DROP SCHEMA cron CASCADE")
