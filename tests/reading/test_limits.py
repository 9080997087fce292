"""No file can take unbounded time or memory."""

import gzip

import pytest

from geotweets.feeder import chunks
from support.deliveries import file_name, header, hour, record, tweet, write
from support.outcomes import RUN_DAY, failure, texts
from support.reading import read

pytestmark = pytest.mark.slow

MIB = 1 << 20
MEMORY_CAP_KIB = 700 << 10
# After a start, a piece is repeated to 2 GiB: far beyond the cap, in a gzip of a few megabytes.
ENDLESS = [
    (b"", b"x", "a line is longer than 1 MiB"),
    (header("sbg"), b"\0", "a line is longer than 1 MiB"),
    (header("sbg") + b'1\t"', b"never closed " * 4 + b"\n", "reading stopped"),
    (header("sbg"), b'"' + b"x" * 50 + b"\n", "reading stopped"),
    (header("sbg"), b"x" * (MIB - 1) + b"\n", "commonest cause: too few fields"),
    (header("sbg"), record("sbg", tweet(1, latitude=91)), "commonest cause: latitude is beyond"),
    (header("sbg"), b"\n", "more than 50,000,000 lines"),
    (b"message_id\tdate\n", b"1\t2010-09-11 00:00\n", "more than 50,000,000 lines"),
    (b"", b"a title\n", "no header"),
]


def test_endless_files_fail_with_their_reason_under_a_memory_cap(archive):
    capped = ["sh", "-c", f'ulimit -d {MEMORY_CAP_KIB} && exec "$@"', "sh"]
    archive.call("UPDATE settings SET feeder_command = %s || feeder_command", capped)
    for number, (start, piece, _) in enumerate(ENDLESS):
        data = gzip.compress(start) + gzip.compress(piece * (MIB // len(piece))) * 2048
        write(archive.data / file_name("sbg", hour(number)), data)

    failure(archive, RUN_DAY)

    errors = archive.rows("SELECT error FROM hour_status ORDER BY hour")
    for (error,), (_, _, reason) in zip(errors, ENDLESS, strict=True):
        assert reason in error
    assert texts(archive) == {}


def test_too_much_text_fails_before_most_of_it_is_read_as_rows(monkeypatch):
    assert chunks.MAX_BYTES == 8 * 2**30
    monkeypatch.setattr(chunks, "MAX_BYTES", 100_000)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1000)

    fitting, too_much = (read("sbg", [tweet(1, "x" * 800)] * count) for count in (100, 110))

    assert (len(fitting.rows), fitting.report["damage"]) == (100, None)
    assert too_much.report["damage"] == "it has more than 8 GiB of text"
    assert len(too_much.rows) < 10


def test_a_line_may_have_1_mib_and_no_more():
    room = MIB - len(record("sbg", tweet(2, "")).rstrip())

    fitting = read("sbg", [tweet(1), tweet(2, "x" * room), tweet(3)])
    too_long = read("sbg", [tweet(1), tweet(2, "x" * (room + 1)), tweet(3)])

    assert (len(fitting.rows), fitting.report["damage"]) == (3, None)
    assert "longer than 1 MiB" in too_long.report["damage"]


def test_a_record_of_many_lines_is_given_up_after_1_mib():
    reading = read("sbg", [tweet(1, ("x" * 1023 + "\n") * 1025), tweet(2, "next")])

    assert reading.column("tweet_text") == ["next"]
    assert (reading.bad[0].line, reading.bad[0].cause) == (2, "quote is never closed")
