"""Every record is accounted for in file_log, rejects and hour_status."""

import re

from support.archive import CHECKOUT
from support.deliveries import deliver, file_name, hour, record, tweet, tweet_id, tweets
from support.outcomes import RUN_DAY


def test_the_counts_of_each_file_add_up_with_duplicates_counted_within_the_hour(archive):
    deliver(archive, "sbg", hour(0), [*tweets([1, 2, 2]), b"torn\n", tweet(3, "\0")])
    deliver(archive, "cga", hour(0), tweets([2, 4]))
    deliver(archive, "cga", hour(1), tweets([1, 5]))

    notices = archive.call(RUN_DAY)

    counts = "read, kept, duplicate, rejected, repaired"
    assert archive.rows(f"SELECT feed, {counts} FROM file_log ORDER BY hour, feed DESC") == [
        ("sbg", 5, 3, 1, 1, 1),
        ("cga", 2, 1, 1, 0, 0),
        ("cga", 2, 2, 0, 0, 0),
    ]
    assert archive.rows(f"SELECT {counts}, added FROM hour_status ORDER BY hour") == [
        (7, 4, 2, 1, 1, 4),
        (2, 2, 0, 0, 0, 1),
    ]
    first, second = notices
    assert "2020-09-11 00:00 done: 7 read = 4 kept + 2 duplicate + 1 rejected" in first
    assert "2020-09-11 01:00 done" in second


def test_rejects_has_the_path_line_reason_and_bytes_until_the_file_is_mended(archive):
    bad, repaired = tweet(2, "\udcff\0", latitude="north"), tweet(3, "\udcff")
    deliver(archive, "cga", hour(0), [tweet(1, "two\nlines"), bad, repaired])
    query = "SELECT path, line, outcome, reason, raw FROM rejects ORDER BY line"

    archive.call(RUN_DAY)

    path = file_name("cga", hour(0))
    assert [(*row[:-1], bytes(row[-1])) for row in archive.rows(query)] == [
        (path, 4, "rejected", "lat is not a number: 'north'", record("cga", bad)),
        (
            path,
            5,
            "repaired",
            "NUL or bytes that are not UTF-8: tweet_text",
            record("cga", repaired),
        ),
    ]

    deliver(archive, "cga", hour(0), tweets([1, 2, 3]))
    archive.call(RUN_DAY)

    assert archive.rows(query) == []


def test_lists_of_codes_arrive_as_arrays(archive):
    written = ["{1,3}", "{}", None, "NA", "{3}", "?"]
    deliver(archive, "sbg", hour(0), [tweet(n, data_source=each) for n, each in enumerate(written)])

    archive.call(RUN_DAY)

    query = "SELECT data_source::text FROM final_db ORDER BY message_id"
    assert archive.rows(query) == [("{1,3}",), ("{}",), (None,), (None,), ("{3}",)]


def test_a_nul_in_a_columns_name_does_not_break_the_log(archive):
    path = deliver(archive, "cga", hour(0), [tweet(1), b'1,2,3,4,"open\n'])
    path.write_bytes(path.read_bytes().replace(b"goog_x", b"goog\0x"))

    archive.call(RUN_DAY)

    assert archive.rows("SELECT kept, rejected FROM file_log") == [(1, 1)]


def test_rounded_ids_are_counted_and_join_as_the_docs_say(archive):
    quoting = tweet(2**22, quoted_status_id=float(tweet_id(1)))
    deliver(archive, "sbg", hour(0), [tweet(1, "quoted"), quoting])

    archive.call(RUN_DAY)

    assert archive.value("SELECT rounded_ids FROM file_log") == 1
    blocks = re.findall(r"```sql\n(.*?)```", (CHECKOUT / "docs/queries.md").read_text(), re.S)
    [join] = [block for block in blocks if "quoted_status_id" in block]
    assert archive.rows(join) == [(quoting["message_id"], tweet_id(1))]
