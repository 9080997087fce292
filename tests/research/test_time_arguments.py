"""An offset is honoured, and a time without one is UTC, whatever the caller's time zone."""

from datetime import datetime
from itertools import product

import pytest
from psycopg2.errors import AmbiguousFunction, InvalidDatetimeFormat

from support.deliveries import deliver, hour, tweet
from support.released import restore
from support.tweets import id_at, insert_tweets, milliseconds, tweet_at


def midnights(day):
    """Ways to write the start of this day of September in UTC."""
    return [
        f"'2020-09-{day}'",
        f"'2020-09-{day} 00:00'",
        f"'2020-09-{day - 1} 20:00-04'",
        f"'2020-09-{day}T05:45+05:45'",
        f"'2020-09-{day - 1} 20:00 America/New_York'",
        f"date '2020-09-{day}'",
        f"timestamp '2020-09-{day}'",
        f"timestamptz '2020-09-{day} 02:00+02'",
        f"varchar '2020-09-{day}'",
        f"'2020-09-{day}'::public.moment",
    ]


@pytest.fixture(scope="module")
def in_tokyo(open_archive):
    times = ["2020-09-10 23:59:59", "2020-09-11", "2020-09-11 23:59:59", "2020-09-12"]
    with open_archive() as archive:
        insert_tweets(archive, [tweet_at(time) for time in times])
        archive.call("CREATE DOMAIN public.moment AS timestamp; SET TimeZone = 'Asia/Tokyo'")
        yield archive


@pytest.mark.parametrize("function", ["tweets_between", "find_tweets"])
def test_any_two_ways_to_write_a_time_mix(in_tokyo, function):
    for start, end in product(midnights(11), midnights(12)):
        found = in_tokyo.rows(f"SELECT created_at FROM {function}({start}, {end}) ORDER BY 1")
        assert found == [(datetime(2020, 9, 11),), (datetime(2020, 9, 11, 23, 59, 59),)], (
            start,
            end,
        )


@pytest.mark.parametrize("time", midnights(11))
def test_one_time(in_tokyo, time):
    assert in_tokyo.rows(f"SELECT as_epoch({time}), first_id_at({time})") == [
        (milliseconds("2020-09-11"), id_at("2020-09-11"))
    ]
    assert (
        in_tokyo.value(f"SELECT count(*) FROM tweets_between(p_to => NULL, p_from => {time})") == 3
    )
    assert in_tokyo.value(f"SELECT count(*) FROM find_tweets(NULL, {time})") == 1


def test_parameters_columns_and_the_clock(in_tokyo):
    in_tokyo.call("PREPARE untyped AS SELECT count(*) FROM find_tweets($1, $2)")
    assert in_tokyo.value("EXECUTE untyped('2020-09-11 19:00-04', '2020-09-12')") == 1
    assert in_tokyo.value("SELECT count(*) FROM tweets_between('2020-09-12', now())") == 1
    assert in_tokyo.rows("""
        SELECT (SELECT count(*) FROM tweets_between(day, day + 1))
        FROM unnest('{2020-09-10,2020-09-11}'::date[]) AS day
    """) == [(1,), (2,)]


@pytest.mark.one_server("on a cluster find_tweets is not inlined")
def test_every_spelling_is_inlined_and_reads_one_partition(archive):
    insert_tweets(archive, [tweet_at(f"2020-{month:02}-11") for month in (8, 9, 10)])
    archive.call("CREATE DOMAIN public.moment AS timestamp")
    for start, end in zip(midnights(11), reversed(midnights(12)), strict=True):
        plan = str(
            archive.rows(f"EXPLAIN SELECT * FROM find_tweets({start}, {end}, p_words => '{{a}}')")
        )
        assert "final_db_2020_09" in plan
        assert not any(name in plan for name in ("2020_08", "2020_10", "_passes_", "_utc("))


@pytest.mark.parametrize("step", ["load", "merge", "export", "promote", "reprocess"])
def test_the_steps_of_an_hour(archive, step):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("CREATE DOMAIN public.moment AS timestamp; SET TimeZone = 'Asia/Tokyo'")
    seen = "salzburg_table" if step in ("load", "merge", "export") else "final_db"
    for time in midnights(11)[2:]:
        notices = archive.call(f"CALL {step}_hour({time})")
        assert "no files" not in str(notices), time
        assert archive.value(f"SELECT count(*) FROM {seen}") == 1, time


def test_a_preview_and_the_command_line(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("SET TimeZone = 'Asia/Tokyo'")
    for time in ("'2020-09-10 20:00-04'", "date '2020-09-11'"):
        assert archive.rows(f"SELECT hour, added FROM preview_reprocess_hour({time})") == [
            (hour(0), 1)
        ]
    assert archive.cli("reprocess", "--hour", "2020-09-11T05:00+05:30", check=False).returncode == 2
    archive.cli("reprocess", "--hour", "2020-09-10T20-04")
    assert archive.rows("SELECT hour, state FROM hour_status") == [(hour(0), "done")]


@pytest.mark.parametrize("target", ["timestamp", "timestamptz", "text"])
def test_a_callers_cast_never_runs_with_the_owners_rights(archive, new_role, target):
    operator = archive.connect(new_role("geotweets_operator")).cursor()
    operator.execute(f"""
        CREATE TYPE pg_temp.own AS ENUM ('value');
        CREATE FUNCTION pg_temp.convert(pg_temp.own) RETURNS {target} LANGUAGE plpgsql
        AS 'BEGIN RAISE ''ran as %'', current_user; END';
        CREATE CAST (pg_temp.own AS {target}) WITH FUNCTION pg_temp.convert(pg_temp.own) AS IMPLICIT
    """)
    for call in ("CALL promote_hour", "SELECT preview_reprocess_hour"):
        with pytest.raises((AmbiguousFunction, InvalidDatetimeFormat)):
            operator.execute(f"{call}('value'::pg_temp.own)")


@pytest.mark.slow
def test_a_sites_views_on_the_released_functions_live_on(uninstalled):
    archive = restore(uninstalled, "8a50995-in_use")
    archive.call("""
        CREATE VIEW public.day AS SELECT message_id FROM tweets_between('2020-09-11', '2020-09-12');
        CREATE VIEW public.found AS
        SELECT message_id FROM find_tweets('2020-09-11', '2020-09-12', p_pattern => '.');
        CREATE TABLE public.events AS SELECT timestamp '2020-09-11' AS at;
        CREATE VIEW public.starts AS SELECT first_id_at(at), as_epoch(at) FROM public.events
    """)
    queries = [f"TABLE public.{name} ORDER BY 1" for name in ("day", "found", "starts")]
    before = [archive.rows(query) for query in queries]
    assert all(before)

    for _ in range(2):
        archive.cli("install")
        assert [archive.rows(query) for query in queries] == before
    assert "Scan on final_db_2020_09" in str(archive.rows("EXPLAIN TABLE public.day"))
