"""What extract, count and Python say of tweets that the archive lacks."""

import json
import shutil
import warnings
from datetime import timedelta
from itertools import product
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import geotweets
from geotweets.database import Database
from geotweets.extract.selection import Selection
from geotweets.report import Days, read_facts
from support.deliveries import DAY, deliver, hour, tweet, tweet_id, tweets, write
from support.retirement import OCTOBER, RESTORE, RETIRE, STRAY_HOUR, load_september


@pytest.fixture(scope="module")
def troubled(open_archive):
    """Hour 1 lacks CGA's file and 2 has none. 4 and 5 failed, 6 is held, and 7 partial."""
    with open_archive() as archive:
        archive.call("UPDATE settings SET max_rows = 1")
        partial = deliver(archive, "sbg", hour(7), tweets([1, 2], at=hour(7)))
        archive.call("CALL run_range()")
        archive.call("UPDATE settings SET max_rows = NULL")
        partial.unlink()
        for number in (0, 1, 3, 4, 5, 6):
            for feed in ("sbg", "cga")[: 1 if number == 1 else 2]:
                path = deliver(archive, feed, hour(number), tweets([1, 2], at=hour(number)))
            if number in (4, 5):
                write(path, b"no header\n")
        archive.cli("backfill", check=False)
        deliver(archive, "sbg", hour(6), [tweet(1, at=hour(6))])
        archive.cli("backfill", check=False)
        yield archive


@pytest.mark.parametrize("command", ["extract a.csv", "extract a", "count"])
def test_hours_that_did_not_load_need_attention(troubled, as_reader, command):
    said = as_reader(troubled, *command.split(), exit_code=1)
    assert "2 hours failed to load: 2020-09-11 04:00 to 2020-09-11 05:00 UTC" in said
    assert "1 hour is held: 2020-09-11 06:00 UTC" in said
    assert "1 hour is loaded only in part: 2020-09-11 07:00 UTC" in said
    assert "2 hours have gaps in the deliveries (1 missing, 1 no cga)" in said


def test_gaps_are_one_note_and_only_the_hours_asked_for_count(troubled, extract):
    said = extract(troubled, "--from", f"{DAY} 01:30", "--to", f"{DAY} 04:00", "a.parquet")
    assert (said.count("Note:"), said.count("Warning:")) == (1, 0)
    assert json.loads(pq.read_schema("a.parquet").metadata[b"geotweets"])["gaps"] == {
        "no cga": [[f"{DAY}T01:00Z"] * 2],
        "missing": [[f"{DAY}T02:00Z"] * 2],
    }
    assert extract(troubled, "--to", f"{DAY} 01:00", "b.csv") == "Wrote 2 tweets to b.csv.\n"


def listing(*times):
    Path("ids.txt").write_text("".join(f"{tweet_id(1, at)}\n" for at in times))
    return "--ids", "ids.txt"


def test_a_list_of_ids_lacks_only_what_the_hours_of_its_ids_lack(troubled, as_reader):
    said = as_reader(troubled, "extract", "a.csv", *listing(hour(0), hour(3), hour(8)))
    assert "Note" not in said
    said = as_reader(
        troubled, "count", *listing(hour(2), hour(4) - timedelta(seconds=1)), exit_code=1
    )
    assert "1 hour failed to load: 2020-09-11 04:00" in said
    assert "1 hour has a gap in the deliveries (1 missing)" in said
    as_reader(troubled, "count", *listing(hour(0)), "--from", f"{DAY} 04:00")
    assert "2 hours failed" in as_reader(
        troubled, "count", *listing(hour(0)), "--share", exit_code=1
    )


@pytest.mark.slow
def test_a_retired_month_is_named_only_if_an_id_is_of_it(archive, as_reader):
    load_september(archive)
    archive.call(RETIRE)
    as_reader(archive, "count", *listing(hour(-1000), OCTOBER))
    assert "2020-09: its" in as_reader(archive, "count", *listing(hour(0), OCTOBER), exit_code=1)


@pytest.mark.slow
def test_a_serial_id_could_be_of_any_early_hour(archive, as_reader):
    write(archive.data / "cga/geo_tweets_hour_2010_09_17_22.csv", b"no header\n")
    archive.cli("backfill", check=False)
    Path("serial.txt").write_text("24800000000\n")
    assert "1 hour failed" in as_reader(archive, "count", "--ids", "serial.txt", exit_code=1)
    as_reader(archive, "count", *listing(hour(0)))


@pytest.mark.parametrize("function", [geotweets.read, geotweets.read_batches, geotweets.count])
def test_python_warns_once_of_each(troubled, function):
    with pytest.warns(UserWarning) as said:
        list(function(troubled.dsn))
    assert [each.filename for each in said] == [__file__] * 4


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("options", "gap_hours"),
    [
        ({"by": "hour"}, [0, 1, 1, 0, 1, 1, 1, 1]),
        ({"by": "year"}, [6]),
        ({"first_day": f"{DAY} 02:30", "last_day": f"{DAY} 04:30"}, [1]),
        ({"tz": "America/Chicago"}, [3, 3]),
        ({"by": "hour", "tz": "Asia/Kolkata", "last_day": f"{DAY} 09:00"}, [0, 1, 1, 1]),
    ],
)
def test_gap_hours(troubled, options, gap_hours):
    assert geotweets.count(troubled.dsn, **options)["gap_hours"].to_pylist() == gap_hours


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("options", "gaps"),
    [
        ({"by": "hour"}, [None, "no cga", "missing", None, "failed", "failed", "held", "partial"]),
        ({"by": "year"}, ["failed"]),
        ({"last_day": f"{DAY} 04:00"}, ["missing"]),
        ({"tz": "America/Sao_Paulo"}, ["missing", "failed"]),
        (
            {"by": "hour", "tz": "Asia/Kolkata", "last_day": f"{DAY} 08:00"},
            [None, "no cga", "missing"],
        ),
    ],
)
def test_gap_is_the_worst_kind_of_its_period(troubled, options, gaps):
    table = geotweets.count(troubled.dsn, **options)
    assert (table.column_names[-1], table["gap"].to_pylist()) == ("gap", gaps)


@pytest.fixture(scope="module")
def waiting(open_archive):
    """Hours 0, 2 and 3 are loaded. 1 and 5 have new files, and one of 2 has grown."""

    def deliver_both(archive, *numbers):
        for number, feed in product(numbers, ("sbg", "cga")):
            deliver(archive, feed, hour(number), [tweet(1, at=hour(number))])

    with open_archive() as archive:
        deliver_both(archive, 0, 2, 3)
        archive.call("CALL run_range()")
        deliver_both(archive, 1, 5)
        deliver(archive, "cga", hour(2), tweets([1, 2], at=hour(2)))
        yield archive


@pytest.mark.slow
@pytest.mark.parametrize("command", ["extract a.csv --overwrite", "count"])
def test_hours_that_are_delivered_but_not_loaded(waiting, as_reader, command):
    def said(*options, **expected):
        return as_reader(waiting, *command.split(), *options, **expected)

    assert f"2 hours are delivered but not loaded: {DAY} 01:00 to {DAY} 02:00 UTC" in said(
        exit_code=1
    )
    later = ["--from", f"{DAY} 03:00"]
    assert f"Note: After the last loaded hour, 1 hour waits to be loaded: {DAY} 05:00" in said(
        *later
    )
    assert f"1 hour is delivered but not loaded: {DAY} 05:00" in said(
        *later, "--to", DAY, exit_code=1
    )
    assert "loaded" not in said(*later, "--to", f"{DAY} 04:00")
    assert "loaded" not in said(*listing(hour(0), hour(3)))


def test_python_and_the_report_have_them_too(waiting):
    with pytest.warns(UserWarning) as said:
        table = geotweets.count(waiting.dsn, by="hour", last_day=f"{DAY} 06:00")
    assert "3 hours are delivered but not loaded" in str(said[-1].message)
    assert table["gap"].to_pylist() == [None, "pending", "pending", None, None, "pending"]
    with Database(waiting.dsn) as db:
        facts = read_facts(db, Days(last=hour(0).date()))
    assert [each["problem"] for each in facts.hours] == [
        None,
        "pending",
        "pending",
        None,
        "pending",
    ]
    assert f"ends after the last loaded hour, {DAY} 03:00 UTC" in facts.caveat


@pytest.mark.parametrize(
    ("options", "note"),
    [
        (["--from", "2020-09-10", "--to", f"{DAY} 01:00"], f"first loaded hour, {DAY} 00:00 UTC"),
        (["--to", "2020-09-10"], f"first loaded hour, {DAY} 00:00 UTC"),
        (["--from", f"{DAY} 03:00", "--to", f"{DAY} 04:01"], f"last loaded hour, {DAY} 03:00 UTC"),
        (["--from", "2020-09-12"], f"last loaded hour, {DAY} 03:00 UTC"),
    ],
)
def test_a_range_beyond_the_archive_gets_a_note(waiting, as_reader, options, note):
    said = as_reader(waiting, "count", *options)
    assert (said.count("Note:"), said.count(note)) == (1, 1)


def test_a_data_folder_that_cannot_be_listed_gets_a_note(archive, as_reader):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("CALL run_range()")
    shutil.rmtree(archive.data / "sbg")
    for command in ("extract a.csv", "count", "report a.html"):
        said = as_reader(archive, *command.split())
        assert "Did not look for files that wait to be loaded, as the folder" in said


@pytest.mark.slow
def test_a_retired_month_is_all_gap_hours(archive, as_reader):
    load_september(archive)
    archive.call(RETIRE)
    days = ["--from", "2020-09-01", "--to", "2020-09-10"]
    said = as_reader(archive, "count", "--by", "month", *days, "--csv", exit_code=1)
    assert "2020-09-01,0,240,retired\n" in said


@pytest.fixture
def meanwhile(archive, monkeypatch):
    """Runs some statements before the first tweet is read, and others after the last."""
    load_september(archive)
    exact_conditions = Selection._exact_conditions

    def arrange(before, after):
        def interrupted(selection, progress, **options):
            monkeypatch.setattr(Selection, "_exact_conditions", exact_conditions)
            for statement in before:
                archive.call(statement)
            yield from exact_conditions(selection, progress, **options)
            for statement in after:
                archive.call(statement)

        monkeypatch.setattr(Selection, "_exact_conditions", interrupted)

    return arrange


@pytest.mark.slow
@pytest.mark.parametrize("command", ["extract a.csv --overwrite", "count"])
def test_a_month_that_goes_or_comes_back_meanwhile_is_named(archive, meanwhile, as_reader, command):
    meanwhile([RETIRE], [])
    assert "2020-09: its partition was retired" in as_reader(archive, *command.split(), exit_code=1)
    meanwhile([], [RESTORE])
    assert "2020-09: its partition was retired" in as_reader(archive, *command.split(), exit_code=1)
    meanwhile([RETIRE], [RESTORE])
    assert "2020-09 were away for a time" in as_reader(archive, *command.split(), exit_code=1)
    meanwhile(["TRUNCATE final_db_2020_09"], [RESTORE])
    assert "2020-09 were away for a time" in as_reader(archive, *command.split(), exit_code=1)
    meanwhile(["VACUUM FULL final_db_2020_09"], [])
    as_reader(archive, *command.split())
    meanwhile([RETIRE], [RESTORE])
    as_reader(archive, *command.split(), "--from", "2021-01-01")


@pytest.mark.slow
def test_python_looks_again_too_and_a_load_is_no_loss(archive, meanwhile):
    meanwhile([RETIRE], [RESTORE])
    with pytest.warns(UserWarning) as said:
        geotweets.read(archive.dsn)
    assert "away for a time" in str(said[-1].message)
    newest = STRAY_HOUR + timedelta(hours=1)
    deliver(archive, "sbg", newest, [tweet(9, at=hour(1)), tweet(9, at=newest)])
    meanwhile(["CALL run_range()"], [])
    with warnings.catch_warnings(record=True, action="always") as said:
        geotweets.read(archive.dsn)
    assert not any("incomplete" in str(each.message) for each in said)
