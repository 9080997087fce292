"""Headers, and files that people have saved again."""

import csv
import gzip
import io

import pytest

from geotweets.feeder import chunks
from reference import COLUMNS
from support.deliveries import contents, header, record, tweet, tweet_id
from support.reading import read, read_bytes

BOM = b"\xef\xbb\xbf"
TWEETS = [tweet(1, 'a, b; "c" | d\te\nf'), tweet(2, "größer", latitude=-0.5, followers=1234)]
DECIMALS = {"lat", "lon", "latitude", "longitude", "spatialerror"}
FINAL_DB_NAMES = {name: column for column, (_, *names) in COLUMNS.items() for name in names}


def saved(feed, name=str, order=list, decimal=".", before=b"", after=b"", **dialect):
    """TWEETS as a spreadsheet would open and save them."""
    separator = "\t" if feed == "sbg" else ","
    original = io.StringIO(contents(feed, TWEETS).decode(), newline="")
    names, *rows = csv.reader(original, delimiter=separator)
    text = io.StringIO()
    writer = csv.writer(text, **{"delimiter": separator} | dialect)
    writer.writerow(order(list(map(name, names))))
    for row in rows:
        pairs = zip(names, row, strict=True)
        writer.writerow(order([v.replace(".", decimal) if n in DECIMALS else v for n, v in pairs]))
    return before + text.getvalue().encode() + after


SAVED_AGAIN = {
    "commas": {"delimiter": ","},
    "tabs": {"delimiter": "\t"},
    "bars": {"delimiter": "|"},
    "semicolons and decimal commas": {"delimiter": ";", "decimal": ","},
    "commas and decimal commas": {"delimiter": ",", "decimal": ","},
    "LF": {"lineterminator": "\n"},
    "CR CR LF": {"lineterminator": "\r\r\n"},
    "CR CR LF after quotes": {"lineterminator": "\r\r\n", "quoting": csv.QUOTE_ALL},
    "all quoted": {"quoting": csv.QUOTE_ALL},
    "upper case": {"name": str.upper},
    "names with spaces": {"name": lambda name: f" {name.replace('_', ' ').title()} "},
    "final_db's names": {"name": lambda name: FINAL_DB_NAMES.get(name, name)},
    "columns reversed": {"order": reversed},
    "an empty column": {"order": lambda row: ["", *row]},
    "BOM": {"before": BOM},
    "BOM before quotes": {"before": BOM, "quoting": csv.QUOTE_ALL},
    "title lines": {"before": BOM + b'sep=;\r\nTweets, "September\r\n\r\n'},
    "empty rows": {"delimiter": ";", "after": b";;;\r\n \r\n\r\n"},
}


@pytest.mark.parametrize("feed", ["sbg", "cga"])
@pytest.mark.parametrize("changes", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_a_file_that_was_saved_again_gives_the_clean_result(feed, changes):
    reading = read_bytes(feed, saved(feed, **changes))

    assert reading.rows == read(feed, TWEETS).rows
    assert (len(reading.rows), reading.bad, reading.report["damage"]) == (2, [], None)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (record("cga", tweet(1)), "no header: no line names tweet_id and time"),
        (b"tweet_id,lat,lon\n1,2,3\n", "has no time column"),
        (b"time,lat,lon\n", "has no tweet_id column"),
        (b"tweet_id,time,lat,latitude\n", "more than one column for latitude"),
        (saved("cga", lineterminator="\r"), "rows must end in LF or CRLF"),
        (saved("cga").decode().encode("utf-16"), "it is in UTF-16"),
        (saved("cga").decode().encode("utf-16-be"), "it is in UTF-16"),
        (saved("cga", delimiter=":"), "between tabs, commas, semicolons or bars"),
        (gzip.compress(saved("cga"), mtime=0), "compressed with gzip, which its name does not say"),
        (header("cga") + saved("cga", order=reversed), "line 2 is a header with other columns"),
        (header("cga") + saved("cga", delimiter=";"), "line 2 is a header with other columns"),
        (
            saved("cga").replace(b"tweet_text", b"body"),
            "lacks tweet_text, and has the unknown 'body'",
        ),
        (saved("cga").replace(b"lat,lon", b"y,x"), "lacks lat, lon, and has the unknown 'y', 'x'"),
        (saved("cga").replace(b"sender_id", b"author"), "lacks sender_id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_understood_names_the_cause(data, cause):
    reading = read_bytes("cga", data)

    assert cause in reading.report["damage"]
    assert reading.rows == []


def test_missing_and_unknown_columns_are_noted():
    reading = read("cga", [tweet(1)])
    older = read_bytes("cga", contents("cga", [tweet(1)]).replace(b",lang", b",mood"))

    assert reading.report["notes"] == []
    assert older.report["notes"] == ["missing columns: lang", "unknown columns: 'mood'"]
    assert older.column("tweet_lang") == [None]


@pytest.mark.parametrize("known", [b"goog_x", b"", b"Unnamed: 0"])
def test_a_column_may_be_missing_where_no_other_could_be_it(known):
    reading = read_bytes("cga", contents("cga", [tweet(1)]).replace(b"tweet_text", known))

    assert (len(reading.rows), reading.report["damage"]) == (1, None)


def test_an_accepted_file_loads_without_its_renamed_column():
    reading = read_bytes("cga", saved("cga").replace(b"tweet_text", b"body"), accepted=True)

    assert reading.column("tweet_text") == [None, None]
    assert "lacks tweet_text" in reading.report["damage"]


@pytest.mark.parametrize("chunk_bytes", [1, 200, 1 << 20])
def test_a_later_header_counts_only_if_the_next_record_fits_it(chunk_bytes, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", chunk_bytes)
    wider = header("cga").replace(b",lang", b",lang,score_2020")
    fitting = record("cga", tweet(2, "two\nlines")).replace(b",en\r", b",en,0.5\r")
    whole = header("cga")

    changed = read("cga", [tweet(1), wider, b"\r\n", fitting])

    assert (changed.lines, changed.bad) == ([2], [])
    assert changed.report["damage"] == "line 3 is a header with other columns"
    for torn in (
        wider,
        whole[:20] + b"\r\n",
        whole[:-4] + b"\r\n",
        whole[:20] + fitting[:40] + b"\n",
    ):
        reading = read("cga", [tweet(1), torn, tweet(2), torn, torn])

        assert (reading.lines, [bad.line for bad in reading.bad]) == ([2, 4], [3, 5, 6])
        assert reading.report["damage"] is None


def test_the_header_may_be_repeated_in_another_spelling():
    again = saved("cga", name=str.upper, quoting=csv.QUOTE_ALL)

    reading = read("cga", [tweet(3), again])

    assert (len(reading.rows), reading.bad, reading.report["damage"]) == (3, [], None)


def test_quotes_escaped_with_backslashes_are_named():
    reading = read_bytes("sbg", saved("sbg").replace(b'""', b'\\"'))

    assert reading.rows == []
    assert "escapes quotes with backslashes" in reading.bad[-1].cause


@pytest.mark.parametrize("feed", ["sbg", "cga"])
def test_blank_lines_and_repeated_headers_are_skipped_but_keep_their_line_numbers(feed):
    reading = read(feed, [b"\n", tweet(1), header(feed), b"\r\n", BOM + header(feed), tweet(2)])

    assert (reading.lines, reading.bad) == ([3, 7], [])


def test_a_header_or_a_blank_line_within_quotes_is_text():
    text = f"a\n\n{header('sbg').decode()}b"

    assert read("sbg", [tweet(1, text)]).column("tweet_text") == [text]


def test_a_tweet_that_a_thread_wrote_before_the_header_is_no_title():
    reading = read_bytes("cga", record("cga", tweet(1)) + contents("cga", [tweet(2)]))

    assert reading.column("message_id") == [tweet_id(1), tweet_id(2)]


def test_a_last_row_without_a_row_end_loads_and_is_noted():
    reading = read_bytes("cga", contents("cga", [tweet(1)]).rstrip())

    assert reading.column("tweet_lang") == ["en"]
    assert reading.report["notes"] == ["the last line has no row end"]


def test_gzip_members_may_end_anywhere():
    data = saved("sbg", before=b"A title\n")
    members = [gzip.compress(data[start : start + 9]) for start in range(0, len(data), 9)]

    assert read_bytes("sbg", b"".join(members), "hour.csv.gz").rows == read("sbg", TWEETS).rows
