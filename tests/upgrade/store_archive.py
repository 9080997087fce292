"""Has a release store an archive, and packs it with its files for the tests of upgrades.

    GEOTWEETS_TEST_BIN=/usr/lib/postgresql/15/bin PYTHONPATH=tests \\
        .venv/bin/python tests/upgrade/store_archive.py 8a50995 in_use

This writes archives/8a50995-in_use.tar.gz. Use the oldest Postgres, whose dumps all others read.
For another history, add a function like `in_use`, and open it with `support.released.restore`.
"""

import io
import os
import re
import subprocess
import sys
import tarfile
from datetime import datetime

from support.archive import CHECKOUT, Archive, administer, run
from support.deliveries import deliver, hour, tweet, tweet_id, tweets
from support.released import SITE_ROLE, STORED
from support.servers import reachable_folder, throwaway_server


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


def store(commit, history):
    with throwaway_server() as server, reachable_folder() as folder:
        release = folder / "release"
        source = subprocess.check_output(["git", "-C", CHECKOUT, "archive", commit])
        release.mkdir()
        subprocess.run(["tar", "-x", "-C", release], input=source, check=True)
        administer(server, "CREATE DATABASE stored")
        administer(server, f"CREATE ROLE {SITE_ROLE}")
        archive = Archive(server, "stored", folder)

        def geotweets(*args, check=True):
            command = [sys.executable, release / "app.py", "--dsn", archive.dsn, *args]
            return run(command, check=check, env={"PYTHONPATH": release / "src"})

        geotweets("install", "--data-dir", archive.data, "--output-dir", archive.output)
        history(archive, geotweets)
        archive.call(
            "UPDATE settings SET (data_dir, output_dir, feeder_command) = ('/', '/', '{}')"
        )
        dump = run([server.bin_dir / "pg_dump", "--inserts", archive.dsn]).stdout
        # Without psql's own commands, any client can run it.
        dump = re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump).encode()
        _pack(STORED / f"{commit}-{history.__name__}.tar.gz", archive, dump)


def _pack(path, archive, dump):
    with tarfile.open(path, "w:gz") as packed:

        def add(name, data, mtime_ns=0):
            member = tarfile.TarInfo(name)
            # A file's version has nanoseconds, which tarfile's own times would round.
            member.size, member.pax_headers = len(data), {"GEOTWEETS.mtime_ns": str(mtime_ns)}
            packed.addfile(member, io.BytesIO(data))

        add("dump.sql", dump)
        for file in sorted([*archive.data.rglob("*"), *archive.output.rglob("*")]):
            if file.is_file():
                name = str(file.relative_to(archive.folder))
                add(name, file.read_bytes(), file.stat().st_mtime_ns)


if __name__ == "__main__":
    os.umask(0o022)
    store(sys.argv[1], globals()[sys.argv[2]])
