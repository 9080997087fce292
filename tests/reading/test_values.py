"""Text, numbers, times and positions: each is read exactly, or rejects its row."""

import pytest

from geotweets.feeder import chunks
from support.deliveries import record, tweet, tweet_id, tweets
from support.reading import read

TEXTS = [
    *["NA", "null", "NaN", "None", "\\N", "\\.", "007", "1e5", "12.0", "True", " ", " padded "],
    *['"', '""', 'say "hi"', "a,b", "a\tb", "a\nb", "a\r\nb", "a\rb", "\r", "a\r", "\n", "a\\"],
    *["\ufeffa", "\ufffd", "\u2028\x85\x0b\x0c\x1a", "e\u0301 é", "東京 🗼 مرحبا", "&amp;"],
]


@pytest.mark.parametrize("feed", ["sbg", "cga"])
def test_text_stays_as_written_and_only_an_empty_field_is_null(feed):
    reading = read(feed, [tweet(1, text, user_name=text) for text in [*TEXTS, ""]])

    assert reading.column("tweet_text") == reading.column("user_name") == [*TEXTS, None]
    assert reading.bad == []


@pytest.mark.parametrize("marker", ["NA", "\\N", "NULL", "nan", "None", "NaN", " "])
def test_a_word_for_null_is_null_in_numbers_ids_and_flags(marker):
    for feed, columns in {
        "sbg": ["retweets", "quoted_status_id", "user_id", "latitude", "gps", "data_source"],
        "cga": ["reply_to_user_id", "place_id", "longitude"],
    }.items():
        reading = read(feed, [tweet(1, marker, **dict.fromkeys(columns, marker)), tweet(2)])

        assert reading.column("tweet_text") == [marker, "hello"]
        assert not reading.rows[0].keys() & columns


@pytest.mark.parametrize("chunk_bytes", [20_000, 1 << 20])
@pytest.mark.parametrize(("marker", "other"), [("NA", "\\N"), ("\\N", "NA")])
def test_the_first_1000_records_show_how_a_file_writes_null(
    marker, other, chunk_bytes, monkeypatch
):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", chunk_bytes)
    full = {"reply_to_user_id": 1, "reply_to_tweet_id": 1, "place_id": "0193e87d733e22be"}
    marked, gap = (tweet(1, **full | {"reply_to_user_id": each}) for each in (marker, None))
    quoted = [
        record("cga", tweet(1, "TEXT", **full)).replace(b"TEXT", f'"{text}"'.encode())
        for text in (marker, "")
    ]
    start = [
        tweet(1, marker, **full),
        tweet(1, other, **full),
        *quoted,
        *tweets(range(994), **full),
    ]

    def first_texts(*rest):
        return read("cga", [*start, *rest]).column("tweet_text")[:4]

    assert first_texts(marked, marked, gap) == [None, other, marker, None]
    assert first_texts(marked, gap) == [marker, other, marker, None]
    assert first_texts(*start[-2:], marked) == [marker, other, marker, None]


@pytest.mark.parametrize(
    ("rounded", "exact", "is_bad"), [(10, 1, True), (9, 0, False), (18, 2, True), (17, 2, False)]
)
def test_a_file_is_bad_when_a_spreadsheet_cut_its_keys(rounded, exact, is_bad):
    cut_id = tweet_id(0) // 10_000 * 10_000
    records = [*tweets(range(rounded), message_id=cut_id), *tweets([1] * exact)]

    assert ("a spreadsheet saved it" in str(read("sbg", records).report["damage"])) == is_bad
    assert len(read("sbg", records, accepted=True).rows) == exact + (0 if is_bad else rounded)


@pytest.mark.parametrize(
    ("rounded", "exact", "is_bad"), [(20, 2, True), (19, 0, False), (20, 3, False)]
)
def test_a_file_is_bad_when_javascript_rounded_its_keys(rounded, exact, is_bad):
    printed = tweet_id(0) // 1000 * 1000 + 100
    records = [*tweets(range(rounded), message_id=printed), *tweets([1] * exact)]

    assert ("JavaScript saved it" in str(read("sbg", records).report["damage"])) == is_bad
    assert len(read("sbg", records, accepted=True).rows) == exact + (0 if is_bad else rounded)


def test_a_quote_within_an_unquoted_field_is_text():
    records = [record("sbg", tweet(1, "TEXT")).replace(b"TEXT", b'5" of rain'), tweet(2)]

    assert read("sbg", records).column("tweet_text") == ['5" of rain', "hello"]


@pytest.mark.parametrize("bad", ["\0", "\udcff", "\udce2\udc82"], ids=ascii)
def test_a_nul_or_bytes_that_are_not_utf8_are_repaired_and_logged(bad):
    damaged = tweet(2, f"é{bad}\rz")

    reading = read("sbg", [tweet(1), damaged, tweet(3)])

    assert reading.column("tweet_text") == ["hello", "é\ufffd\rz", "hello"]
    [logged] = reading.bad
    assert (logged.line, logged.outcome, logged.detail) == (3, "repaired", "text")
    assert logged.raw == record("sbg", damaged)


@pytest.mark.parametrize(
    ("column", "written", "value"),
    [
        ("message_id", f" {tweet_id(1)} ", tweet_id(1)),
        ("message_id", f"{tweet_id(1)}.0", tweet_id(1)),
        ("retweets", "12.0", 12),
        ("retweets", "12,0", 12),
        ("retweets", "-1", -1),
        ("retweets", "9007199254740993", 2**53 + 1),
        ("quoted_status_id", "1303537626995837201", 1303537626995837201),
        ("user_id", "12.0", "12"),
        ("user_id", "1303537626995837201", "1303537626995837201"),
        ("latitude", "\N{MINUS SIGN}33.5", -33.5),
        ("latitude", "-90", -90),
        ("latitude", "1e-05", 0.00001),
        ("latitude", "0.30000000000000004", 0.1 + 0.2),
        ("latitude", "", None),
        ("longitude", "180.0", 180),
        ("gps", "FALSE", False),
        ("data_source", "{1,3}", [1, 3]),
    ],
    ids=str,
)
def test_a_value_is_read_exactly(column, written, value):
    # Beside a usual value and a bad one, as each may send the column down another path.
    for others in (
        [],
        [tweet(2)],
        [tweet(2), tweet(3, latitude="?", retweets="?", message_id="?")],
    ):
        reading = read("sbg", [tweet(1) | {column: written}, *others])

        assert (reading.lines[0], reading.column(column)[0]) == (2, value)
        assert reading.report["rounded_ids"] == 0


@pytest.mark.parametrize(
    ("column", "written", "cause"),
    [
        ("message_id", "", "message_id is empty"),
        ("message_id", "0", "message_id is not positive"),
        ("message_id", "-5", "message_id is not positive"),
        ("message_id", "9223372036854775808", "message_id is out of range"),
        ("message_id", "1.3035376269958372e+18", "message_id was rounded"),
        ("message_id", "1303537626995837184.0", "message_id was rounded"),
        ("message_id", "2.48E+10", "message_id was rounded"),
        ("message_id", "0x10", "message_id is not a number"),
        ("message_id", "١٢", "message_id is not a number"),
        ("retweets", "12.5", "retweets is not a whole number"),
        ("retweets", "1,234", "retweets is not a whole number"),
        ("retweets", "1.000", "retweets has a mark that may stand for thousands"),
        ("retweets", "-1.000", "retweets has a mark that may stand for thousands"),
        ("message_id", "12,000", "message_id has a mark that may stand for thousands"),
        ("tweet_date", "2020-09-11 10.30", "date is not ISO 8601"),
        ("tweet_date", "2020-09-11+02:00", "date is not ISO 8601"),
        ("retweets", "1_000", "retweets is not a number"),
        ("retweets", "1e999", "retweets is out of range"),
        ("tweet_date", "", "date is empty"),
        ("tweet_date", "11/09/2020 00:10", "date is not ISO 8601"),
        ("tweet_date", "2020-09-31 00:10:00", "date is not ISO 8601"),
        ("tweet_date", "NA", "date is empty"),
        ("message_id", "\\N", "message_id is empty"),
        ("tweet_date", "44085.00694", "date is not ISO 8601"),
        ("latitude", "90.01", "latitude is beyond ±90"),
        ("longitude", "-180.5", "longitude is beyond ±180"),
        ("longitude", "inf", "longitude is not a number"),
        ("spatialerror", "1,500", "spatialerror has a comma that may mark thousands"),
        ("gps", "maybe", "gps is not true or false"),
        ("data_source", "{70000}", "data_source is not a list of codes"),
    ],
)
def test_a_bad_value_rejects_its_row_and_is_named_with_its_column(column, written, cause):
    reading = read("sbg", [tweet(1), tweet(2) | {column: written}, tweet(3)])

    assert reading.column("message_id") == [tweet_id(1), tweet_id(3)]
    [reason] = reading.reasons
    assert reason.startswith(cause) and reason.endswith(repr(written))


def test_another_rounded_id_keeps_the_value_of_its_double_and_is_counted():
    rounded = "1.3035376269958372e+18"

    reading = read("sbg", [tweet(1, quoted_status_id=rounded), tweet(2, user_id=rounded)])

    assert reading.column("quoted_status_id") == [1303537626995837184, None]
    assert reading.column("user_id") == ["42", "1303537626995837184"]
    assert reading.report["rounded_ids"] == 2


@pytest.mark.parametrize(
    ("feed", "lats_beyond", "lons_beyond", "is_put_right"),
    [
        ("cga", 10, 0, True),
        ("cga", 9, 0, False),
        ("cga", 20, 2, True),
        ("cga", 19, 2, False),
        ("sbg", 20, 0, False),
    ],
)
def test_a_cga_file_is_put_right_only_on_clear_evidence(
    feed, lats_beyond, lons_beyond, is_put_right
):
    records = [
        tweet(1, latitude=13.0, longitude=47.0),
        *tweets(range(lats_beyond), latitude=-118.0, longitude=34.0),
        *tweets(range(lons_beyond), latitude=35.0, longitude=139.0),
    ]

    reading = read(feed, records)

    assert reading.column("latitude")[0] == (47 if is_put_right else 13)
    assert len(reading.bad) == (lons_beyond if is_put_right else lats_beyond)
    assert any("swapped" in note for note in reading.report["notes"]) == is_put_right


def test_an_id_that_a_spreadsheet_shortened_is_counted_as_rounded():
    reading = read("sbg", [tweet(1, user_id="1,23457E+11", quoted_status_id="2.46801E+10")])

    assert reading.column("user_id") == ["123457000000"]
    assert reading.report["rounded_ids"] == 2
