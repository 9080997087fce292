"""A bad file fails its hour and no other, until it is replaced or accepted."""

import gzip
import os

import pytest

from geotweets.feeder.chunks import CHUNK_LINES
from geotweets.feeder.reader import GIVE_UP_RECORDS
from support.deliveries import contents, deliver, file_name, hour, tweet, tweets, write
from support.outcomes import RUN_DAY, exports, failure, lasting, states, texts

TORN = b"torn\n"
SOUND = gzip.compress(contents("sbg", tweets(range(100, 200))))
BAD_FILES = [
    (b"", "it is empty"),
    (gzip.compress(b""), "it is empty"),
    (SOUND[:-40], "cut short"),
    (SOUND[:-4], "cut short"),
    (SOUND[:-8] + b"\0" * 8, "corrupt"),
    (SOUND + b"trailing bytes", "corrupt"),
    (gzip.decompress(SOUND), "its name says gzip, but it is not compressed"),
    (gzip.compress(b"<html>Not found</html>"), "no header"),
    (gzip.compress(contents("sbg", [TORN])), "none of its 1 records is readable"),
    (
        gzip.compress(contents("sbg", [TORN, tweet(1), *tweets(range(10), latitude=91)])),
        "commonest cause: latitude is beyond ±90",
    ),
]


def test_each_bad_file_fails_its_hour_in_words_and_the_rest_loads(archive):
    for number, (data, _) in enumerate(BAD_FILES):
        write(archive.data / file_name("sbg", hour(number)), data)
        deliver(archive, "cga", hour(number), [tweet(number)])
    deliver(archive, "sbg", hour(23), [tweet(23)])

    message = failure(archive, RUN_DAY)

    for number, (_, cause) in enumerate(BAD_FILES):
        error = archive.value("SELECT error FROM hour_status WHERE hour = %s", hour(number))
        assert error.startswith(file_name("sbg", hour(number))) and cause in error
        assert f"{hour(number):%F %R} failed: {error}" in message
    assert texts(archive) == {23: "hello"}
    assert list(exports(archive)) == ["2020_09_11_23.csv"]


def test_a_file_that_cannot_be_opened_fails_its_hour_without_a_hang(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)]).chmod(0)
    (archive.data / file_name("sbg", hour(1))).symlink_to("nowhere")
    os.mkfifo(archive.data / file_name("sbg", hour(2)))

    message = failure(archive, RUN_DAY)

    assert states(archive) == dict.fromkeys([0, 1, 2], "failed")
    for cause in ("Permission denied", "No such file", "not a regular file"):
        assert cause in message


def test_a_file_fails_with_more_than_10_and_more_than_5_percent_bad_records(archive):
    deliver(archive, "sbg", hour(0), [tweet(1), *[TORN] * 10])
    deliver(archive, "sbg", hour(1), [*tweets(range(209)), *[TORN] * 11])
    deliver(archive, "sbg", hour(2), [*tweets(range(208)), *[TORN] * 11])
    deliver(archive, "sbg", hour(3), [*tweets(range(6), "\0"), *[TORN] * 5])

    failure(archive, RUN_DAY)
    assert states(archive) == {0: "done", 1: "done", 2: "failed", 3: "failed"}

    archive.call("UPDATE settings SET max_bad_percent = 6")
    failure(archive, RUN_DAY)
    assert states(archive) == {0: "done", 1: "done", 2: "done", 3: "failed"}


def test_a_header_alone_is_an_empty_hour_with_an_export(archive):
    deliver(archive, "sbg", hour(0), [])

    archive.call(RUN_DAY)

    assert archive.rows("SELECT state, read FROM hour_status") == [("done", 0)]
    assert exports(archive)["2020_09_11_00.csv"].count(b"\n") == 1


@pytest.mark.slow
def test_a_loaded_hour_stays_as_it_was_while_its_new_file_is_bad(archive):
    deliver(archive, "cga", hour(0), [tweet(1), TORN])
    archive.call(RUN_DAY)
    before = lasting(archive)
    deliver(archive, "cga", hour(0), tweets([1, 2], "changed"))
    bad = write(archive.data / file_name("sbg", hour(0)), SOUND[:-40])

    for call in (RUN_DAY, RUN_DAY, "CALL reprocess('2020-09-11')"):
        assert "cut short" in failure(archive, call)
        assert (lasting(archive), states(archive)) == (before, {0: "failed"})

    bad.replace(bad.with_name(".keep"))
    archive.call(RUN_DAY)
    assert (texts(archive), states(archive)) == ({1: "changed", 2: "changed"}, {0: "done"})


def test_a_failed_hour_whose_only_file_is_taken_away_stays_so_until_a_reprocess(archive):
    bad = write(archive.data / file_name("sbg", hour(0)), b"")
    failure(archive, RUN_DAY)

    bad.replace(bad.with_name(".keep"))
    assert "its files are gone" in failure(archive, RUN_DAY)
    assert states(archive) == {0: "failed"}

    archive.call("CALL reprocess('2020-09-11')")
    assert states(archive) == {}


@pytest.mark.slow
def test_an_accepted_file_loads_as_far_as_it_is_readable_in_that_version_only(archive):
    name = file_name("sbg", hour(0))
    # Cut within the last field, where the record still looks whole.
    cut = gzip.compress(contents("sbg", tweets([1, 2, 3])), compresslevel=0)[:-12]
    write(archive.data / name, cut)
    assert f"CALL geotweets.accept_file('{name}')" in failure(archive, RUN_DAY)

    archive.call("CALL accept_file(%s)", name)
    archive.call(RUN_DAY)

    assert set(texts(archive)) == {1, 2}
    assert archive.rows("SELECT line, cause FROM rejects") == [(4, "record is cut")]
    assert "cut short" in archive.value("SELECT notes::text FROM file_log")

    write(archive.data / name, cut[:-1])
    assert "cut short" in failure(archive, RUN_DAY)


def test_accepting_a_file_lifts_the_limit_on_bad_records(archive):
    path = deliver(archive, "sbg", hour(0), [*[TORN] * 20, tweet(1)])

    archive.call("CALL accept_file(%s)", str(path))
    archive.call(RUN_DAY)

    assert archive.rows("SELECT kept, rejected FROM file_log") == [(1, 20)]


@pytest.mark.slow
def test_a_file_is_read_to_its_end_if_the_settings_allow_so_many_bad_records(archive):
    torn = GIVE_UP_RECORDS + CHUNK_LINES
    deliver(archive, "sbg", hour(0), [tweet(1), TORN * torn, tweet(2)])
    archive.call("UPDATE settings SET max_bad_percent = 100")

    archive.call(RUN_DAY)

    assert archive.rows("SELECT kept, rejected FROM file_log") == [(2, torn)]
