"""`geotweets subset`: the folder that it writes loads to the same rows."""

import gzip
import json
from datetime import datetime

import pytest

from support.archive import geotweets
from support.deliveries import contents, deliver, file_name, hour, tweet, tweet_id, tweets

ROWS = "SELECT * FROM final_db WHERE message_id = ANY(%s) ORDER BY message_id"


def subset(archive, ids, *options):
    id_file = archive.folder / "ids"
    id_file.write_text("message_id\n" + "".join(f"{each}\n" for each in ids))
    return archive.cli("subset", id_file, archive.folder / "subset", *options, check=False)


@pytest.fixture
def assert_loads_as(archive, open_archive):
    """Load the subset into a new archive, which must then hold just these tweets, unchanged."""

    def assert_loads_as(ids):
        with open_archive() as small:
            small.call("UPDATE settings SET data_dir = %s", str(archive.folder / "subset"))
            small.call("CALL run_range()")
            assert small.rows("TABLE final_db ORDER BY message_id") == archive.rows(ROWS, ids)
            assert small.value("SELECT count(*) FROM final_db") == len(ids)

    return assert_loads_as


def test_a_subset_has_both_feeds_and_the_replies_and_quotes(archive, assert_loads_as):
    wanted = tweet(1, 'two\nlines, "quoted"\r')
    its_id = wanted["message_id"]
    assert int(float(its_id)) != its_id
    reply = tweet(2, at=hour(5), reply_to_tweet_id=its_id)
    quote = tweet(3, at=hour(5), quoted_status_id=its_id)
    rounded_quote = tweet(4, at=hour(5), quoted_status_id=float(its_id))
    late_quote = tweet(5, at=hour(50), quoted_status_id=its_id)
    deliver(archive, "sbg", hour(0), [tweet(9000), b"torn\n", wanted, wanted])
    deliver(archive, "cga", hour(-5), [wanted, tweet(9001)])
    deliver(archive, "cga", hour(0), [reply])
    # Salzburg's copy of the reply wins, and does not say that it is one.
    deliver(archive, "sbg", hour(5), [reply, quote, tweet(9002), rounded_quote])
    deliver(archive, "sbg", hour(50), [late_quote])
    archive.call("CALL run_range()")

    result = json.loads(subset(archive, [its_id], "--json").stdout)

    assert result == {"files": 4, "tweets": 4, "replies": 1, "quotes": 2, "not_found": []}
    written = archive.folder / "subset"
    salzburg = gzip.decompress((written / file_name("sbg", hour(0))).read_bytes())
    assert salzburg == contents("sbg", [wanted, wanted])
    assert (written / file_name("cga", hour(-5))).read_bytes() == contents("cga", [wanted])
    assert_loads_as([each["message_id"] for each in (wanted, reply, quote, rounded_quote)])


@pytest.mark.slow
def test_replies_to_a_serial_id_are_sought_after_its_date(archive, assert_loads_as):
    then = datetime(2010, 9, 17)
    deliver(archive, "sbg", then, [tweet(0, message_id=7, tweet_date=then)])
    deliver(archive, "cga", then, [tweet(0, message_id=8, tweet_date=then, reply_to_tweet_id=7)])
    archive.call("CALL run_range()")
    subset(archive, [7])
    assert_loads_as([7, 8])


def test_a_few_rows_of_a_swapped_file_are_still_put_right(archive, assert_loads_as):
    deliver(archive, "cga", hour(0), [tweet(1), *tweets(range(2, 20), latitude=139.7)])
    archive.call("CALL run_range()")
    subset(archive, [tweet_id(1), tweet_id(2)])
    assert_loads_as([tweet_id(1), tweet_id(2)])


def test_repaired_rows_do_not_fail_the_small_file(archive, assert_loads_as):
    deliver(archive, "sbg", hour(0), [*tweets(range(11), "bad \udcff"), *tweets(range(11, 300))])
    archive.call("CALL run_range()")
    ids = [tweet_id(number) for number in range(11)]
    subset(archive, ids)
    assert_loads_as(ids)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["saved-by-hand", "torn-rows", "archive-layout"])
def test_a_subset_of_everything_is_the_archive(archive, assert_loads_as, case):
    archive.deliver_case(case)
    archive.call("CALL run_range()")
    ids = archive.value("SELECT array_agg(message_id) FROM final_db")
    subset(archive, ids)
    assert_loads_as(ids)


@pytest.mark.slow
def test_what_cannot_be_found_or_read_is_named(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("CALL run_range()")
    assert "line 2: '1.3e18' is no tweet id" in subset(archive, ["1.3e18"]).stderr
    elsewhere = subset(archive, [tweet_id(1)], "--data-dir", archive.output)
    assert "2020_9_11_00.csv.gz: it cannot be read" in elsewhere.stderr

    partly = subset(archive, [tweet_id(1), 2**63 - 1])
    assert partly.returncode == 1
    assert f"In no loaded file: {2**63 - 1}" in partly.stdout
    assert "is not empty" in subset(archive, [tweet_id(1)]).stderr


@pytest.mark.slow
def test_ids_as_people_save_them(archive, new_role):
    deliver(archive, "sbg", hour(0), tweets(range(1, 5)))
    archive.call("CALL run_range()")
    one, two = tweet_id(1), tweet_id(2)
    saved = [
        f"{one}, {two}".encode(),
        f"{one} {two} ".encode() * 5000,
        f'"Tweet_ID"\r\n"{one}"\r\n\r\n"{two}"\r\n'.encode("utf-8-sig"),
        f"{one}\r\n{two}\r\n".encode("utf-16"),
        f',text,message_id\n0,"7\n8",{one}\n1,9,{two}\n'.encode(),
        f"https://x.com/a1/status/{one}?s=20\nhttps://twitter.com/b/status/{two}/photo/1".encode(),
    ]
    reader = ["--dsn", archive.server.dsn(archive.name, new_role("geotweets_reader"))]
    ids = archive.folder / "ids"
    ids.write_bytes(saved[0])
    refused = geotweets(*reader, "subset", ids, archive.folder / "none", check=False)
    assert "Add --data-dir" in refused.stderr
    for number, data in enumerate(saved):
        ids.write_bytes(data)
        out = archive.folder / str(number)
        done = geotweets(*reader, "subset", ids, out, "--data-dir", archive.data)
        assert done.stdout.startswith("Wrote 2 tweets"), data


@pytest.mark.slow
def test_it_finds_the_last_readable_tweet_of_an_accepted_file(archive, assert_loads_as):
    path = deliver(archive, "sbg", hour(0), tweets(range(2000)))
    path.write_bytes(path.read_bytes()[:-100])
    archive.call("CALL accept_file(%s)", file_name("sbg", hour(0)))
    archive.call("CALL run_range()")
    last = archive.value("SELECT max(message_id) FROM final_db")

    assert subset(archive, [last]).returncode == 0
    assert_loads_as([last])
