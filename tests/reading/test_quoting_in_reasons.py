"""Readers see the reasons, so these hold nothing private, and nothing that steers a terminal."""

import gzip

import pytest

from geotweets.feeder import reader
from support.reading import read_bytes

PRIVATE = b"host:5432:s3cret 1234567890123456\ntext,source,s3cret\nlast s3cret"


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("h.csv", PRIVATE),
        ("h.csv", b"s3cret"),
        ("h.csv", b"s3cret" * 200_000),
        ("h.csv.gz", PRIVATE),
        ("h.csv.gz", gzip.compress(PRIVATE)[:-9]),
    ],
    ids=range(5),
)
def test_nothing_of_a_file_without_a_header_is_quoted(name, data, accepted):
    reading = read_bytes("cga", data, name, accepted)

    assert reading.report["damage"] and not reading.bad
    assert "s3" not in str(reading.report)


def test_a_failure_of_the_feeder_does_not_quote_the_file(tmp_path, monkeypatch):
    (tmp_path / "h.csv").write_bytes(b"s3cret\xff\n")
    monkeypatch.setattr(reader, "find_header", lambda start, _: start.decode())
    failing = reader.FileReader(str(tmp_path / "h.csv"), "cga")

    assert list(failing) == []
    assert "UnicodeDecodeError" in failing.error and "s3cret" not in failing.error


def test_control_characters_in_names_and_values_do_not_reach_a_reason():
    data = 'tweet_id,time,\x1b[2J\x9b\ta\n1,2,"\x1b"x\n\x1b,2,3\n'.encode()

    reading = read_bytes("cga", data, accepted=True)

    assert len(reading.reasons) == 2
    assert "".join([*reading.reasons, *reading.report["notes"]]).isprintable()
