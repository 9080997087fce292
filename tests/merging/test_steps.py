"""load_hour, merge_hour, export_hour and promote_hour, as a DBA calls them one by one."""

import gzip
import stat

import pytest

from reference import COLUMNS
from support.deliveries import deliver, hour, tweet, tweet_id, tweets
from support.outcomes import assert_as_if_freshly_loaded, exports, failure, lasting, states, texts

STEPS = ["load_hour", "merge_hour", "export_hour", "promote_hour"]
STAGED = """
    SELECT (SELECT count(*) FROM salzburg_table), (SELECT count(*) FROM cga_table),
        (SELECT count(*) FROM merged_table)
"""


@pytest.fixture
def delivered(archive):
    deliver(archive, "sbg", hour(0), tweets([2, 1], "sbg"))
    deliver(archive, "cga", hour(0), tweets([2, 3, 3], "cga"))
    return archive


def step(archive, name, number=0):
    return archive.call(f"CALL {name}(%s)", hour(number))


def test_after_merge_hour_the_staging_can_be_queried_and_nothing_lasting_has_changed(delivered):
    before = lasting(delivered)

    step(delivered, "merge_hour")

    assert delivered.rows(STAGED) == [(2, 3, 3)]
    assert delivered.value("SELECT min(tweet_id) FROM cga_table") == tweet_id(2)
    merged = delivered.rows("SELECT tweet_text FROM merged_table ORDER BY message_id")
    assert merged == [("sbg",), ("sbg",), ("cga",)]
    assert (lasting(delivered), states(delivered)) == (before, {})


def test_export_hour_publishes_a_readable_file_and_leaves_final_db_alone(delivered):
    step(delivered, "export_hour")

    [export] = delivered.output.glob("[!.]*")
    assert (export.name, stat.S_IMODE(export.stat().st_mode)) == ("2020_09_11_00.csv", 0o644)
    assert (texts(delivered), states(delivered)) == ({}, {})


def test_promote_hour_alone_finishes_the_hour_and_empties_the_staging(delivered):
    step(delivered, "promote_hour")

    assert_as_if_freshly_loaded(delivered)
    assert (states(delivered), delivered.rows(STAGED)) == ({0: "done"}, [(0, 0, 0)])


def test_later_steps_use_the_staging_instead_of_reading_again(delivered):
    step(delivered, "load_hour")
    for path in delivered.data.glob("*/*"):
        path.chmod(0)

    for name in STEPS:
        step(delivered, name)

    assert texts(delivered) == {1: "sbg", 2: "sbg", 3: "cga"}


@pytest.mark.slow
@pytest.mark.parametrize("change", ["replaced", "added", "removed"])
def test_stale_staging_is_never_promoted(delivered, change):
    step(delivered, "merge_hour")
    match change:
        case "replaced":
            deliver(delivered, "sbg", hour(0), [tweet(9)])
        case "added":
            deliver(delivered, "sbg", hour(0), [tweet(9)], "sbg/2020_9_11_00.csv")
        case "removed":
            next(delivered.data.glob("sbg/*")).unlink()

    step(delivered, "promote_hour")

    assert_as_if_freshly_loaded(delivered)


def test_an_hour_without_files_gets_nothing_from_the_staging_of_another(delivered):
    step(delivered, "merge_hour")

    for name in ("export_hour", "promote_hour"):
        assert step(delivered, name, 1) == ["NOTICE:  no files for 2020-09-11 01:00"]

    assert (texts(delivered), states(delivered), exports(delivered)) == ({}, {}, {})


def test_a_gzipped_export_has_the_same_rows_and_always_the_same_bytes(delivered):
    step(delivered, "export_hour")
    plain = exports(delivered)["2020_09_11_00.csv"]
    delivered.call("UPDATE settings SET export_format = 'csv.gz'")

    step(delivered, "export_hour")

    [(name, packed)] = exports(delivered).items()
    assert (name, gzip.decompress(packed)) == ("2020_09_11_00.csv.gz", plain)
    assert packed[3:8] == bytes(5)  # The header has no name and no time.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "message"),
    [
        *((f"CALL {name}('2020-09-11 00:30')", "not a whole hour") for name in STEPS),
        ("CALL reprocess_hour(NULL)", "not a whole hour"),
        ("CALL reprocess(NULL)", "needs a day"),
        ("CALL run_range('2020-09-12', '2020-09-11')", "first day is after the last"),
        ("CALL run_day('0020-09-11')", "days before 1970"),
        ("CALL reprocess('1969-12-31')", "days before 1970"),
        ("CALL reprocess_hour('20200-09-11')", "after 9998"),
        ("CALL accept_file('sbg/2020_9_11_05.csv.gz')", "no feed file"),
    ],
)
def test_an_argument_that_makes_no_sense_is_refused(delivered, call, message):
    assert message in failure(delivered, call)


def test_final_db_has_exactly_its_27_columns_and_its_key(archive):
    columns = (
        "SELECT attname FROM pg_attribute WHERE attrelid = 'final_db'::regclass AND attnum > 0"
    )
    key = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'final_db_pkey'"

    assert [name for (name,) in archive.rows(columns + " ORDER BY attnum")] == list(COLUMNS)
    assert archive.value(key) == "PRIMARY KEY (message_id)"


def test_as_epoch_gives_utc_milliseconds(archive):
    archive.call("SET timezone = 'Asia/Tokyo'")

    assert archive.value("SELECT as_epoch('2020-09-11 00:10:00.123')") == 1_599_783_000_123
    assert archive.value("SELECT as_epoch('1969-12-31 23:59:59.999')") == -1
