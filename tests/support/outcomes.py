"""What a run left behind, in forms that are easy to compare with support/deliveries.py."""

from datetime import timedelta

import psycopg2
import pytest

import reference

from .deliveries import DAY, hour, tweet_id

RUN_DAY = f"CALL run_day('{DAY}')"


def texts(archive):
    """Each tweet's text by its number."""
    query = "SELECT message_id - %s, tweet_text FROM final_db"
    return dict(archive.rows(query, tweet_id(0)))


def states(archive):
    """Each hour's state by its number."""
    rows = archive.rows("SELECT hour, state FROM hour_status")
    return {(at - hour(0)) // timedelta(hours=1): state for at, state in rows}


def exports(archive):
    """The whole output folder, drafts included, but for its mark and the ledger."""
    paths = set(archive.output.iterdir()) - set(archive.output.glob(".geotweets*"))
    return {path.name: path.read_bytes() for path in paths}


def lasting(archive):
    """All that only a finished hour may change."""
    return (
        archive.rows("SELECT * FROM final_db ORDER BY message_id"),
        archive.rows("SELECT * FROM file_log ORDER BY path"),
        archive.rows("SELECT path, line, reason FROM rejects ORDER BY path, line"),
        exports(archive),
    )


def failure(archive, sql, *params):
    """The error of a statement that must fail, with its hint."""
    with pytest.raises(psycopg2.Error) as raised:
        archive.call(sql, *params)
    return f"{raised.value.diag.message_primary}\n{raised.value.diag.message_hint}"


def assert_as_if_freshly_loaded(archive):
    """The rows and exports are those that the reference makes of the present files."""
    expected = reference.expected_from(archive.data)
    rows = archive.rows("SELECT * FROM final_db ORDER BY message_id")
    assert rows == [tuple(row.values()) for row in expected.final_db]
    assert exports(archive) == expected.exports
    rejected = archive.value("SELECT count(*) FROM rejects WHERE outcome = 'rejected'")
    assert rejected == expected.rejected
