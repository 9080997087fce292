"""Deliveries that look whole, and those that are not loaded yet."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from support.archive import CHECKOUT
from support.deliveries import DAY, deliver, hour, tweet, tweets, write
from support.forgetting import forget

RUN = "CALL run_range()"
NOW = datetime.now(UTC).replace(minute=0, second=0, microsecond=0, tzinfo=None)


def gaps(archive):
    return archive.rows("SELECT hour, gap FROM gaps WHERE gap !~ '^(no|missing)' ORDER BY 1, 2")


def warnings(notices):
    return [notice.splitlines()[0] for notice in notices if notice.startswith("WARNING")]


def test_half_a_file_loads_and_is_damaged_until_the_whole_one_does(archive):
    deliver(archive, "sbg", hour(0), [tweet(99)])
    path = deliver(archive, "cga", hour(0), tweets(range(1, 11)))
    whole = path.read_bytes()
    write(path, whole[: len(whole) // 2])

    assert warnings(archive.call(RUN)) == [
        f"WARNING:  files that are cut, or still growing: 1, such as cga/{path.name}"
    ]
    assert archive.rows("SELECT state, kept FROM hour_status") == [("done", 5)]
    assert gaps(archive) == [(hour(0), "damaged cga")]
    assert "it is cut" in archive.cli("inspect", path).stdout

    write(path, whole)
    assert warnings(archive.call(RUN)) == []
    assert archive.rows("TABLE gaps") == []


def test_the_upgrade_marks_what_the_logs_show(archive):
    for number, (records, end) in enumerate(
        [(tweets([1, 2]), -60), ([b"torn\r\n", *tweets([3, 4])], -2), ([tweet(5), b"torn\n"], None)]
    ):
        path = deliver(archive, "cga", hour(number), records)
        write(path, path.read_bytes()[:end])
    deliver(archive, "cga", hour(30), [tweet(6)])
    archive.call(RUN)
    logged = "SELECT is_cut, is_misdated, newest_hour, notes FROM _files ORDER BY hour"
    as_loaded = archive.rows(logged)
    assert [row[:2] for row in as_loaded] == [(1, 0), (0, 0), (0, 0), (0, 1)]

    archive.call("UPDATE _files SET notes = array_remove(notes, 'it is cut, or still growing')")
    archive.call("ALTER TABLE _files DROP is_cut, DROP is_misdated, DROP newest_hour")
    for folder in ("schema", "upgrade"):
        archive.call((CHECKOUT / "sql" / folder / "024_deliveries.sql").read_text())
    assert archive.rows(logged) == as_loaded


@pytest.mark.slow
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_copy_of_an_earlier_file_is_no_delivery_in_either_order(archive, order):
    for number in order:
        deliver(archive, "sbg", hour(number), [tweet(10 + number)])
        deliver(archive, "cga", hour(number), [tweet(1)])
        notices = archive.call(RUN)
    assert archive.rows("SELECT hour, gap, cga_rows FROM gaps ORDER BY gap") == [
        (hour(1), "no cga", None),
        (hour(1), "repeated cga", None),
    ]
    assert archive.rows("SELECT problem FROM _hour_problems(NULL, NULL)") == [("repeated cga",)]
    assert warnings(notices) == [
        "WARNING:  files that repeat the bytes of an earlier hour's file: 1, "
        "such as cga/geo_tweets_hour_2020_09_11_01.csv"
    ]

    deliver(archive, "cga", hour(1), [tweet(2)], "cga/again/2020_09_11_01.csv")
    archive.call(RUN)
    assert archive.rows("TABLE gaps") == []


def test_a_run_warns_when_it_loads_the_original_of_the_next_days_file(archive):
    for at in (hour(23), hour(24)):
        deliver(archive, "cga", at, [tweet(1, at=hour(23))])
    assert warnings(archive.call("CALL run_day(%s)", hour(24).date())) == []
    [warning] = warnings(archive.call("CALL run_day(%s)", DAY))
    assert warning.endswith("hour's file: 1, such as cga/geo_tweets_hour_2020_09_12_00.csv")


def test_a_file_needs_one_tweet_within_15_hours_of_its_name(archive):
    second = timedelta(seconds=1)
    for number, times in {
        0: [hour(-15)],
        1: [hour(-14) - second],
        2: [hour(18) - second],
        3: [hour(19)],
        4: [hour(-50), hour(50)],
        5: [hour(-50), hour(5), hour(50)],
        6: [],
        7: [],
    }.items():
        deliver(archive, "sbg", hour(number), [tweet(number, at=at) for at in times])
    early = datetime(2010, 9, 17)
    deliver(archive, "sbg", early, [tweet(0, message_id=24_000_000_000, tweet_date=early)])

    [warning] = warnings(archive.call(RUN))
    assert "no tweet within 15 hours of their name: 3, such as sbg/2020_9_11_01" in warning
    repeated = "SELECT hour FROM _repeated_files(_day_span(NULL, NULL)) ORDER BY hour"
    assert archive.rows(repeated) == [(hour(1),), (hour(3),), (hour(4),)]
    assert archive.value("SELECT min(newest_hour) FROM _files") == early
    assert archive.value("SELECT status()")["newest_hour"] == hour(50).isoformat()


def test_forgotten_tweets_still_count_as_delivered(archive):
    forget(archive, 1)
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2, at=hour(-50))])
    assert warnings(archive.call(RUN)) == []
    assert archive.rows("SELECT gap, sbg_rows FROM gaps") == [("no cga", 2)]
    assert archive.value("SELECT status()")["newest_hour"] == hour(0).isoformat()


def test_a_stuck_producer_goes_stale(archive):
    stuck = NOW - timedelta(days=5)
    for at in (stuck, NOW - timedelta(days=1)):
        deliver(archive, "sbg", at, [tweet(1, at=at)])
        deliver(archive, "cga", at, [tweet(2, at=stuck)])
    archive.call(RUN)
    message = archive.value("SELECT message FROM alerts() WHERE code = 'stale_feed'")
    assert message.endswith(f"CGA is {stuck:%F %H}:00")


def test_a_reader_learns_which_hours_are_delivered_but_not_loaded(archive, new_role):
    paths = [deliver(archive, "cga", hour(number), [tweet(number)]) for number in range(4)]
    archive.call(RUN)
    os.utime(paths[0], ns=(1, 1))
    paths[1].unlink()
    deliver(archive, "cga", hour(2), tweets([2, 20]))
    deliver(archive, "sbg", hour(5), [tweet(5)])
    deliver(archive, "sbg", hour(24), [tweet(6)])
    reader = archive.connect(new_role("geotweets_reader")).cursor()

    def look():
        reader.execute("SELECT * FROM _pending_deliveries(%s, %s)", [DAY, DAY])
        return reader.fetchone()

    assert look() == ([hour(2), hour(5)], None)
    reader.execute("SELECT FROM pg_class WHERE relnamespace = pg_my_temp_schema()")
    assert reader.fetchall() == []
    [day] = json.loads(archive.cli("status", "--json").stdout)["coverage"]
    assert day["hours"][1:6] == ["no sbg", "pending", "no sbg", "missing", "pending"]

    shutil.rmtree(archive.data / "cga")
    assert look() == ([], f"the folder {archive.data}/cga is gone, though it has had files")
    reader.execute("SET default_transaction_read_only = on")
    assert look() == ([], "the transaction is read-only")


@pytest.mark.slow
@pytest.mark.one_server("Citus takes the lock on its workers too")
def test_a_lock_does_not_hold_up_the_look_at_the_folder(archive):
    archive.connect().cursor().execute("BEGIN; LOCK TABLE final_db")
    found = archive.rows("SELECT * FROM _pending_deliveries(NULL, NULL)")
    assert found == [([], "final_db is locked")]


def test_a_name_that_is_compressed_twice_is_an_alert_beside_its_hours_file(archive):
    path = deliver(archive, "sbg", hour(0), [tweet(1)])
    shutil.copy(path, f"{path}.gz")
    message = archive.value("SELECT message FROM alerts() WHERE code = 'ignored_files'")
    assert "compressed twice" in message and message.endswith("sbg/2020_9_11_00.csv.gz.gz")


def test_a_dry_run_lists_few_hours_before_its_estimate(archive):
    for number in range(60):
        deliver(archive, "cga", hour(number), [])
    lines = archive.cli("backfill", "--dry-run").stdout.splitlines()
    assert lines[49] == "and 12 more, up to 2020-09-13 11:00. --json lists them all."
    assert lines[50].startswith("60 hours pending")
