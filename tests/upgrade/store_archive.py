"""Has a release store an archive, and packs it with its files for the tests of upgrades.

    GEOTWEETS_TEST_BIN=/usr/lib/postgresql/15/bin PYTHONPATH=tests \\
        .venv/bin/python tests/upgrade/store_archive.py 8a50995 in_use

This writes archives/8a50995-in_use.tar.gz. Use the oldest Postgres, whose dumps all others read.
For another history, add a function like `in_use`, and open it with `support.released.restore`.
A history may use the private names of the release that it is meant for, and return more dumps.
"""

import io
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

from support.archive import CHECKOUT, Archive, administer, run
from support.cluster import cluster_database, throwaway_cluster
from support.deliveries import deliver, hour, tweet, tweet_id, tweets
from support.interference import Call
from support.released import (
    BEFORE_REQUESTS,
    DECEMBER,
    FOLDER,
    NOVEMBER,
    OCTOBER,
    PARQUET_COPY,
    SECOND_SCHEMA,
    SITE_ROLE,
    STORED,
    VIEW_OWNER,
    identities,
    restore,
)
from support.servers import reachable_folder, throwaway_server

_ON_WORKERS = """
    SELECT o.type, array_agg(identity ORDER BY objid)
    FROM pg_dist_object, pg_identify_object(classid, objid, objsubid) AS o
    WHERE o.type IN ('function', 'view') GROUP BY 1
"""


def in_use(archive, geotweets):
    """A little of everything that a site has after some months."""
    archive.call("CREATE TABLE public.earlier (LIKE final_db)")
    archive.call(
        "INSERT INTO public.earlier (message_id, tweet_date, tweet_text, user_id) "
        "VALUES (first_id_at('2019-05-01'), as_epoch('2019-05-01'), 'imported', '7')"
    )
    geotweets("import", "public.earlier")

    odd = [tweet(4, 'tab\t"quote"\nnão 東京', place="Salzburg"), tweet(5, "bad byte \udcff")]
    deliver(archive, "sbg", hour(0), [*tweets([1, 2, 3]), *odd, b"torn\n"])
    deliver(archive, "cga", hour(0), tweets([3, 6], "from CGA"))
    deliver(archive, "cga", hour(1), [tweet(2, "loses to another hour"), tweet(7, at=hour(1))])
    deliver(archive, "sbg", hour(2), tweets([8, 9], at=hour(2)))
    cut = deliver(archive, "sbg", hour(3), tweets(range(10, 60), at=hour(3)))
    cut.write_bytes(cut.read_bytes()[:-40])
    archive.call("CALL accept_file('sbg/2020_9_11_03.csv.gz')")
    geotweets("backfill")
    archive.call("CALL refresh_metrics()")

    # A month that the metrics have yet to count, a held hour and a failed one.
    deliver(archive, "sbg", hour(600), tweets([1, 2], at=hour(600), user_id=43))
    deliver(archive, "sbg", hour(2), tweets([8], at=hour(2)))
    (archive.data / "sbg/2020_9_11_04.csv.gz").write_bytes(b"no gzip")
    geotweets("backfill", check=False)

    geotweets("schedule", "--cron", "30 5 * * *", "--jobs", 2, "--metrics", "--no-trial")
    archive.call(f"""
        UPDATE settings SET max_bad_percent = 7;
        CREATE INDEX by_user ON final_db (user_id);
        CREATE VIEW public.english AS SELECT message_id, client FROM tweets WHERE tweet_lang = 'en';
        CREATE VIEW public.troubles AS
            SELECT hour, as_epoch(hour) FROM hour_status WHERE error > '';
        GRANT USAGE ON SCHEMA geotweets TO {SITE_ROLE};
        GRANT SELECT ON final_db, tweets, file_log, public.english TO {SITE_ROLE};
        GRANT EXECUTE ON FUNCTION find_tweets, epoch_time, client_name TO {SITE_ROLE};
        GRANT EXECUTE ON PROCEDURE run_day TO {SITE_ROLE} WITH GRANT OPTION
    """)


def false_tweets(archive, geotweets):
    """What only the first release's rules let in: torn and rounded ids, and hidden files."""
    torn = [1304, tweet_id(0, datetime(2011, 10, 5)), tweet_id(0, datetime(2015, 3, 5))]
    deliver(archive, "cga", hour(0), [tweet(1), *(tweet(0, message_id=each) for each in torn)])
    deliver(archive, "cga", hour(1), [tweet(2, "cga"), tweet(0, message_id=torn[0])])
    deliver(archive, "sbg", hour(2), [tweet(3, "present")])
    deliver(archive, "sbg", None, tweets([3, 4], "stale"), "sbg/.snapshot/2020_9_11_02.csv.gz")
    deliver(archive, "sbg", None, tweets([2, 5], "stale"), "sbg/.snapshot/2020_9_11_03.csv.gz")
    cut = [tweet_id(number * 10**5, hour(24)) // 10**4 * 10**4 for number in range(1, 13)]
    deliver(archive, "cga", hour(24), [tweet(0, at=hour(24), message_id=each) for each in cut])
    geotweets("backfill")
    archive.call("CALL refresh_metrics()")


def upgraded(archive, geotweets):
    """The first release's archive after an upgrade to 6d26181, whose views use forwarders."""
    restore(archive, "8a50995-in_use")
    _add_views(archive)
    geotweets("install")
    assert archive.value("SELECT count(*) FROM pg_proc WHERE proname ~ '_old_[0-9]+$'") == 3


def busy(archive, geotweets):
    """For 6d26181: all that it can store, and much of it unfinished."""
    archive.call("UPDATE settings SET jobs = 1")
    archive.call("""
        CREATE TABLE public.earlier (LIKE final_db);
        INSERT INTO public.earlier (message_id, tweet_date, tweet_text, user_id)
        VALUES (first_id_at('2019-05-01'), as_epoch('2019-05-01'), 'imported', '7');
        CREATE TABLE public.later (LIKE final_db);
        INSERT INTO public.later (message_id, tweet_date, tweet_text, user_id)
        VALUES (first_id_at('2019-05-02'), as_epoch('2019-05-02'), 'imported later', '7'),
            (first_id_at('2019-05-03'), as_epoch('2019-05-03'), 'secret import', '66')
    """)
    geotweets("import", "public.earlier")

    secrets = [tweet(4, "secret tweet"), tweet(5, "secret user", user_id=66)]
    deliver(archive, "sbg", hour(0), [*tweets([1, 2, 3], place="Graz"), *secrets, b"torn\n"])
    deliver(archive, "cga", hour(0), tweets([3, 6], "from CGA"))
    secrets = [tweet(8, "secret in an export"), tweet(9, "secret in a row", user_id=77)]
    deliver(archive, "cga", hour(1), [tweet(2, "loses to another hour"), tweet(7), *secrets])
    for at in (OCTOBER, NOVEMBER, NOVEMBER.replace(hour=1)):
        deliver(archive, "sbg", at, tweets([1, 2], at=at, user_id=43))
    deliver(archive, "cga", OCTOBER, [tweet(3, "secret retired", OCTOBER, user_id=77)])
    geotweets("backfill")
    archive.call("CALL refresh_metrics()")
    geotweets("index")
    archive.call("CALL forget_tweets(%s)", [tweet_id(4), tweet_id(99)])
    archive.call("CALL forget_users('{66}')")
    for month in (OCTOBER, NOVEMBER):
        archive.call("CALL retire_month(%s)", month.date())

    # Two owed exports, of which one is outdated, and hours that the metrics have yet to count.
    archive.call("UPDATE settings SET export_format = 'off'")
    deliver(archive, "sbg", hour(2), [tweet(10, at=hour(2))])
    deliver(archive, "cga", NOVEMBER.replace(month=12), [tweet(1, at=NOVEMBER.replace(month=12))])
    deliver(archive, "cga", hour(0), tweets([3, 6, 11], "from CGA"))
    geotweets("backfill")
    archive.call("UPDATE settings SET export_format = 'csv', max_bad_percent = 7")

    geotweets("schedule", "--cron", "30 5 * * *", "--jobs", 2, "--metrics", "--index", "--no-trial")
    archive.call("CREATE INDEX by_language ON final_db (tweet_lang)")
    archive.call("CREATE VIEW public.english AS SELECT message_id, client FROM tweets")
    archive.call(f"""
        GRANT USAGE ON SCHEMA geotweets TO {SITE_ROLE};
        GRANT SELECT ON final_db, tweets, file_log, public.english TO {SITE_ROLE};
        GRANT EXECUTE ON FUNCTION epoch_time TO {SITE_ROLE};
        GRANT EXECUTE ON PROCEDURE run_day TO {SITE_ROLE} WITH GRANT OPTION
    """)
    routines = "SELECT oid::regprocedure FROM pg_proc WHERE proname IN %s"
    names = ("find_tweets", "forget_tweets", "run_verify", "index_months")
    for (routine,) in archive.rows(routines, names):
        archive.call(f"GRANT EXECUTE ON ROUTINE {routine} TO {SITE_ROLE}")
    _add_views(archive)

    # The connections stay open, or each call would remove the rows of the one before.
    second_hour = f"SELECT FROM _hours WHERE hour = '{NOVEMBER.replace(hour=1)}' FOR UPDATE"
    _cancel(archive, f"CALL restore_month('{NOVEMBER.date()}')", second_hour)
    _cancel(archive, "CALL import_table('public.later')", "LOCK final_db IN SHARE MODE")
    its_hour = f"SELECT _lock_hour('{hour(1)}', TRUE)"
    _cancel(archive, f"CALL forget_tweets('{{{tweet_id(8)}}}')", its_hour)
    _cancel(archive, "CALL forget_users('{77}')", "LOCK final_db IN SHARE MODE")


def busy_cluster(archive, geotweets):
    """The same, with final_db spread over workers."""
    geotweets("install", "--distribute")
    archive.disconnect()
    busy(archive, geotweets)


def with_ledger(archive, geotweets):
    """For 39da926: requests and their ledger, with all the copies that lie beside an archive."""
    archive.call("""
        UPDATE settings SET jobs = 1, max_bad_percent = 7;
        CREATE TABLE public.earlier (LIKE final_db);
        INSERT INTO public.earlier (message_id, tweet_date, tweet_text, user_id)
        VALUES (first_id_at('2019-05-01'), as_epoch('2019-05-01'), 'imported', '7')
    """)
    geotweets("import", "public.earlier")

    secrets = [tweet(4, "secret tweet"), tweet(5, "secret user", user_id=66)]
    torn = [b"torn\n", *tweets([12, 13]), f"{tweet_id(4)}\tsecret and torn\n".encode()]
    deliver(archive, "sbg", hour(0), [*tweets([1, 2, 3], place="Graz"), *torn, *secrets])
    deliver(archive, "cga", hour(0), tweets([3, 6], "from CGA"))
    secrets = [tweet(8, "secret in an export"), tweet(9, "secret in a row", user_id=77)]
    deliver(archive, "cga", hour(1), [tweet(2, "loses to another hour"), tweet(7), *secrets])
    deliver(archive, "sbg", hour(2), tweets([1, 2], at=hour(2)))
    cut = deliver(archive, "cga", hour(3), tweets([1, 2], at=hour(3)))
    cut.write_bytes(cut.read_bytes()[:-40])
    deliver(archive, "cga", hour(48), tweets([3, 6], "from CGA"))  # It repeats an earlier file.
    for at in (OCTOBER, NOVEMBER, DECEMBER):
        deliver(archive, "sbg", at, tweets([1, 2], at=at, user_id=43))
    deliver(archive, "cga", OCTOBER, [tweet(3, "secret retired", OCTOBER, user_id=44)])
    geotweets("backfill")
    archive.call("CALL refresh_metrics()")
    geotweets("index", "--words")
    geotweets("extract", "--update", archive.folder / PARQUET_COPY)
    for month in (OCTOBER, DECEMBER):
        archive.call("CALL retire_month(%s)", month.date())
    geotweets("schedule", "--cron", "30 5 * * *", "--jobs", 2, "--metrics", "--index", "--no-trial")
    archive.call("CREATE INDEX by_language ON final_db (tweet_lang)")
    archive.call(f"""
        CREATE VIEW public.english AS SELECT message_id, client FROM tweets;
        GRANT USAGE ON SCHEMA geotweets TO {SITE_ROLE};
        GRANT SELECT ON final_db, tweets, file_log, public.english TO {SITE_ROLE};
        GRANT EXECUTE ON PROCEDURE run_day TO {SITE_ROLE} WITH GRANT OPTION
    """)
    _add_views(archive)
    before_requests = _dump(archive)

    ids = [tweet_id(4), tweet_id(99), tweet_id(3, OCTOBER)]
    archive.call("CALL forget_tweets(%s, p_reference => 'T-1')", ids)
    archive.call("CALL forget_users('{66}', p_reference => 'T-2')")

    # A held hour, and a failed one. They come last, as an erasure takes the values out of errors.
    deliver(archive, "sbg", hour(2), [tweet(1, at=hour(2))])
    deliver(archive, "sbg", hour(4), [tweet(1, at=hour(4), latitude="quoted value")])
    geotweets("backfill", check=False)

    its_hour = f"SELECT _lock_hour('{hour(1)}', TRUE)"
    _cancel(archive, f"CALL forget_tweets('{{{tweet_id(8)}}}', p_reference => 'T-3')", its_hour)
    _cancel(archive, "CALL forget_users('{77}')", "LOCK final_db IN SHARE MODE")

    folders = ["--data-dir", archive.data, "--output-dir", archive.folder / SECOND_SCHEMA]
    geotweets("--schema", SECOND_SCHEMA, "install", *folders)
    geotweets("--schema", SECOND_SCHEMA, "run-day", hour(0).date(), check=False)
    return {BEFORE_REQUESTS: before_requests}


def _add_views(archive):
    archive.call(f"GRANT geotweets_reader TO {VIEW_OWNER}")
    archive.call(f"GRANT USAGE ON SCHEMA public TO {VIEW_OWNER}, {SITE_ROLE}")
    for statement in f"""
        CREATE VIEW public.found WITH (security_barrier) AS
            SELECT * FROM find_tweets('2020-09-11', '2020-09-12', p_languages => '{{en}}');
        CREATE VIEW public.found_ids AS SELECT message_id FROM public.found;
        CREATE VIEW public.of_a_day (id, text) WITH (security_invoker) AS
            SELECT message_id, tweet_text FROM tweets_between('2020-09-11', '2020-09-12');
        CREATE VIEW public.recent WITH (security_barrier) AS
            SELECT * FROM tweets WHERE tweet_date > as_epoch(timestamp '2020-01-01');
        CREATE VIEW public.old_ones AS
            SELECT * FROM public.earlier WHERE tweet_date < as_epoch(timestamp '2020-01-01')
            WITH LOCAL CHECK OPTION;
        ALTER VIEW public.found OWNER TO {VIEW_OWNER};
        ALTER VIEW public.recent OWNER TO {VIEW_OWNER};
        COMMENT ON VIEW public.found IS 'For the seminar.';
        GRANT SELECT ON public.found TO {SITE_ROLE};
        GRANT SELECT (message_id) ON public.recent TO {SITE_ROLE}
    """.split(";"):
        archive.call(statement)


def _cancel(archive, call, obstacle):
    with closing(archive.connect()) as holder:
        holder.cursor().execute(f"BEGIN; SET LOCAL citus.enable_ddl_propagation = off; {obstacle}")
        running = Call(archive, call).wait_until_blocked()
        running.connection.cancel()
        assert running.error()


def store(commit, history):
    with _empty_archive(history is busy_cluster) as archive, reachable_folder() as release:
        source = subprocess.check_output(["git", "-C", CHECKOUT, "archive", commit])
        subprocess.run(["tar", "-x", "-C", release], input=source, check=True)

        def geotweets(*args, check=True):
            command = [sys.executable, release / "app.py", "--dsn", archive.dsn, *args]
            return run(command, check=check, env={"PYTHONPATH": release / "src"})

        if history is not upgraded:
            folders = ["--data-dir", archive.data, "--output-dir", archive.output]
            geotweets("install", *folders)
        archive.disconnect()  # New connections get the search_path.
        texts = history(archive, geotweets) or {}
        texts["dump.sql"] = _dump(archive)
        if history is busy_cluster:
            texts["on_workers.json"] = json.dumps(dict(archive.rows(_ON_WORKERS)), indent=1)
        _pack(STORED / f"{commit}-{history.__name__}.tar.gz", archive, texts)


def _dump(archive):
    """Without the feeder's command, which names this machine's Python."""
    tables = [f"{schema}.settings" for schema in _schemas(archive)]
    commands = {table: archive.value(f"SELECT feeder_command FROM {table}") for table in tables}
    for table in tables:
        archive.call(f"UPDATE {table} SET feeder_command = '{{}}'")
    dump = run([archive.server.bin_dir / "pg_dump", "--inserts", archive.dsn]).stdout
    for table, command in commands.items():
        archive.call(f"UPDATE {table} SET feeder_command = %s", command)
    # Without psql's own commands, any client can run it.
    return re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump)


def _schemas(archive):
    query = "SELECT schemaname FROM pg_tables WHERE tablename = 'settings'"
    return [schema for (schema,) in archive.rows(query)]


@contextmanager
def _empty_archive(on_cluster):
    with ExitStack() as cleanup:
        if on_cluster:
            cluster = cleanup.enter_context(throwaway_cluster())
            archive = cleanup.enter_context(cluster_database(cluster))
        else:
            server = cleanup.enter_context(throwaway_server())
            administer(server, "CREATE DATABASE stored")
            archive = Archive(server, "stored", cleanup.enter_context(reachable_folder()))
        archive.call(f"CREATE ROLE {SITE_ROLE}; CREATE ROLE {VIEW_OWNER}")
        yield archive


def _pack(path, archive, texts):
    """What belongs to this machine gives way to marks, which `restore` fills in."""
    marks = identities(archive) | {FOLDER: str(archive.folder), "/": str(archive.server.data_dir)}

    with tarfile.open(path, "w:gz") as packed:

        def add(name, data, mode=0o644, mtime_ns=0):
            for mark, local in marks.items():
                data = data.replace(local.encode(), mark.encode())
            for local in (tempfile.gettempdir(), sys.prefix, CHECKOUT):
                assert os.fsencode(local) not in data, name
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), mode
            # A file's version has nanoseconds, which tarfile's own times would round.
            member.pax_headers = {"GEOTWEETS.mtime_ns": str(mtime_ns)}
            packed.addfile(member, io.BytesIO(data))

        for name, text in texts.items():
            add(name, text.encode())
        for file in filter(Path.is_file, sorted(archive.folder.glob("*/**/*"))):
            name, status = str(file.relative_to(archive.folder)), file.stat()
            add(name, file.read_bytes(), status.st_mode, status.st_mtime_ns)


if __name__ == "__main__":
    os.umask(0o022)
    store(sys.argv[1], globals()[sys.argv[2]])
