"""Runs plpgsql_check over every PL/pgSQL routine, on a throw-away server. Part of `make lint`."""

import os
import sys
from pathlib import Path

from geotweets.database import Database
from geotweets.installer import InstallOptions, install
from geotweets.server import Server
from support.servers import reachable_folder

BIN_DIR = Path(os.environ.get("GEOTWEETS_TEST_BIN", "/usr/lib/postgresql/15/bin"))

# A trigger function is checked against each table that it serves.
FINDINGS = """
    SELECT p.oid::regprocedure::text AS routine, c.lineno, c.level, c.message
    FROM pg_proc AS p
    JOIN pg_language AS l ON l.oid = p.prolang AND l.lanname = 'plpgsql'
    LEFT JOIN pg_trigger AS t ON t.tgfoid = p.oid
    CROSS JOIN public.plpgsql_check_function_tb(
        p.oid, coalesce(t.tgrelid, 0), fatal_errors => FALSE, anycompatibletype => 'timestamp'
    ) AS c
    WHERE p.pronamespace = current_schema()::regnamespace
    ORDER BY routine, c.lineno
"""


def main():
    if not (BIN_DIR.parent / "lib/plpgsql_check.so").exists():
        return (
            f"plpgsql_check is not installed for {BIN_DIR}. Install Debian's "
            "postgresql-15-plpgsql-check, or name another server's programs in GEOTWEETS_TEST_BIN."
        )
    with reachable_folder() as folder:
        for feed in ("cga", "sbg"):
            (folder / "data" / feed).mkdir(parents=True)
        server = Server(folder / "server", BIN_DIR)
        server.create({"fsync": "off"})
        server.start()
        try:
            with Database(server.dsn()) as db:
                install(db, InstallOptions(folder / "data", folder / "output"))
                db.execute("CREATE EXTENSION plpgsql_check SCHEMA public")
                db.execute("CALL merge_hour('2020-09-11')")  # It makes the temporary tables.
                db.execute("SELECT _create_partition('2020-09-01')")  # It has triggers.
                findings = db.rows(FINDINGS)
        finally:
            server.stop("immediate")
    for finding in findings:
        print("{routine}, line {lineno}: {level}: {message}".format(**finding))
    print(f"plpgsql_check: {len(findings)} findings")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
