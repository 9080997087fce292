"""PgBouncer may offer a database under another name than the server's."""

from psycopg2.extensions import make_dsn

from geotweets.database import Database
from support.archive import geotweets
from support.pgbouncer import pgbouncer


def jobs(archive):
    with Database(archive.server.dsn()) as db:
        return db.value("SELECT count(*) FROM cron.job WHERE database = %s", archive.name)


def test_install_sets_the_search_path_of_the_database_that_it_is_in(uninstalled):
    folders = ["--data-dir", uninstalled.data, "--output-dir", uninstalled.output]
    with pgbouncer(uninstalled, "session", 10, aliases={"other": uninstalled.name}) as dsn:
        done = geotweets("--dsn", make_dsn(dsn, dbname="other"), "install", *folders)

    assert f"database {uninstalled.name}" in done.stdout
    assert "geotweets" in uninstalled.psql("SHOW search_path").stdout


def test_jobs_are_replaced_and_removed_through_an_alias(archive):
    archive.require_extension("pg_cron")
    with pgbouncer(archive, "session", 10, aliases={"other": archive.name}) as dsn:
        aliased = ["--dsn", make_dsn(dsn, dbname="other")]
        for removal in (["schedule", "--off"], ["uninstall"]):
            archive.cli("schedule", "--no-trial")
            geotweets(*aliased, "schedule", "--metrics", "--index", "--no-trial")
            assert jobs(archive) == 3
            geotweets(*aliased, *removal)
            assert jobs(archive) == 0


def test_jobs_are_not_called_gone_where_pg_crons_database_is_out_of_reach(archive):
    archive.require_extension("pg_cron")
    archive.cli("schedule", "--no-trial")
    with pgbouncer(archive, "session", 10, aliases={"postgres": archive.name}) as dsn:
        refused = geotweets("--dsn", dsn, "schedule", "--off", check=False)

    assert (refused.returncode, "leads to another database" in refused.stderr) == (3, True)
    assert jobs(archive) == archive.value("SELECT count(*) FROM schedule") == 1
