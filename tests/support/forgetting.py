"""Forgets tweets by their numbers, and looks for what is left of them."""

import gzip

from .deliveries import tweet_id
from .outcomes import exports


def forget(archive, *numbers):
    return archive.call("CALL forget_tweets(%s)", [tweet_id(number) for number in numbers])


def forget_users(archive, *user_ids):
    return archive.call("CALL forget_users(%s)", [str(each) for each in user_ids])


def reads_files(notices):
    return "searched the files" in str(notices)


def exports_with(archive, text):
    """The names of the files in the output folder that hold this text, gzipped or not."""
    unpacked = {
        name: gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        for name, data in exports(archive).items()
    }
    return sorted(name for name, data in unpacked.items() if str(text).encode() in data)


def readable_with(archive, text):
    """The tables and views that hold this text, of all that an operator may read."""
    names = archive.rows("""
        SELECT oid::regclass::text FROM pg_class
        WHERE relnamespace = 'geotweets'::regnamespace AND relkind IN ('r', 'p', 'v')
            AND has_table_privilege('geotweets_operator', oid, 'SELECT')
    """)
    count = "SELECT count(*) FROM {} AS r WHERE strpos(r::text, %s) + strpos(r::text, %s) > 0"
    spellings = str(text), str(text).encode().hex()
    return [name for (name,) in names if archive.value(count.format(name), *spellings)]


def counts(archive):
    query = "SELECT path, read, kept, duplicate, rejected, repaired, forgotten FROM file_log"
    return sorted(archive.rows(query))


def forgetting_alerts(archive):
    return [alert for alert in archive.value("SELECT status()")["alerts"] if "forgetting" in alert]


def assert_settled(archive):
    assert archive.rows("SELECT * FROM verify()") == []
    assert forgetting_alerts(archive) == []


def alert_codes(archive):
    """All but those that old tweets and a refused run raise."""
    return {code for (code,) in archive.rows("SELECT code FROM alerts()")} - {"stale", "failed_run"}


def ledger_files(archive, folder=None):
    return sorted((folder or archive.output / ".geotweets-ledger").glob("[!.]*"))
