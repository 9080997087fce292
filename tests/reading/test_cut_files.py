"""A plain file that ends within a record was cut, or is still growing."""

import gzip

import pytest

from support.deliveries import contents, header, tweet, tweets
from support.reading import read_bytes

WHOLE = contents("cga", tweets([1, 2]))
WITHOUT_LANG = WHOLE.replace(b",lang\r", b"\r").replace(b",en\r", b"\r")
QUOTED = contents("cga", [tweet(1), tweet(2, "two,\nlines")])


@pytest.mark.parametrize(
    ("data", "rows", "is_cut"),
    [
        (WHOLE, 2, False),
        (WHOLE[:-2], 2, False),
        (WHOLE[:-60], 1, True),
        (WITHOUT_LANG, 2, False),
        (WITHOUT_LANG[:-4], 2, True),
        (WITHOUT_LANG[:-7] + b'"hello, all"', 2, False),
        (QUOTED[:-9], 1, True),
        (WHOLE + b"torn\r\n", 2, False),
        (WHOLE + b"torn\r\n ", 2, False),
        (contents("cga", [b"torn\r\n", tweet(1)])[:-2], 1, False),
        (header("cga")[:-2], 0, False),
        (header("cga")[:-7], 0, False),
        (header("cga")[:22], 0, True),
    ],
    ids=lambda value: value[-12:] if isinstance(value, bytes) else None,
)
def test_only_an_open_last_record_shows_a_cut(data, rows, is_cut):
    # Compressing a cut file afterwards does not make it whole.
    for name, stored in {"hour.csv": data, "hour.csv.gz": gzip.compress(data)}.items():
        reading = read_bytes("cga", stored, name)
        assert (len(reading.rows), reading.report["is_cut"]) == (rows, is_cut)
        assert ("it is cut, or still growing" in reading.report["notes"]) == is_cut
        assert reading.report["damage"] is None


def test_a_file_that_is_gzipped_twice_is_called_that():
    reading = read_bytes("cga", gzip.compress(gzip.compress(WHOLE)), "hour.csv.gz")
    assert reading.report["damage"] == "it is compressed twice, with gzip and then gzip"
