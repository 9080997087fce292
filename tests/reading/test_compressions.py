"""Every compression gives the same rows, and the same account of damage."""

from importlib import import_module

import pytest
import xxhash

from geotweets.feeder.stored import COMPRESSIONS
from support.deliveries import contents, tweet
from support.reading import read_bytes

# Enough for several blocks of each format.
DATA = contents("sbg", [tweet(number, str(number) * 250) for number in range(1500)])
each_compression = pytest.mark.parametrize("suffix", COMPRESSIONS)


def compressed(suffix, data=DATA):
    return import_module(COMPRESSIONS[suffix][1]).compress(data)


@each_compression
def test_streams_end_to_end_give_the_plain_rows_and_the_checksum_of_the_stored_bytes(suffix):
    stored = compressed(suffix, DATA[:1000]) + compressed(suffix, DATA[1000:])

    reading, plain = read_bytes("sbg", stored, f"h.csv{suffix.upper()}"), read_bytes("sbg", DATA)

    assert (reading.rows, reading.report["damage"]) == (plain.rows, None)
    assert reading.report["checksum"] == xxhash.xxh3_128_hexdigest(stored)
    assert plain.report["checksum"] == xxhash.xxh3_128_hexdigest(DATA)


@each_compression
def test_a_cut_file_is_bad_and_if_accepted_gives_the_rows_before_the_cut(suffix):
    cut = compressed(suffix)[:-30]

    refused, accepted = (read_bytes("sbg", cut, f"h.csv{suffix}", each) for each in (False, True))

    assert "cut short" in refused.report["damage"] and "cut short" in accepted.report["damage"]
    assert 500 < len(accepted.rows) <= 1500
    assert accepted.rows == read_bytes("sbg", DATA).rows[: len(accepted.rows)]


@each_compression
def test_a_damaged_later_stream_is_not_taken_for_the_end(suffix):
    stored = compressed(suffix) + b"?" + compressed(suffix, b"more\n")[1:]

    assert "corrupt" in read_bytes("sbg", stored, f"h.csv{suffix}").report["damage"]


@each_compression
def test_a_file_that_is_compressed_otherwise_than_its_name_says_is_named(suffix):
    for claimed in {"", *COMPRESSIONS} - {suffix}:
        damage = read_bytes("sbg", compressed(suffix, DATA[:999]), f"h.csv{claimed}").report[
            "damage"
        ]

        assert COMPRESSIONS[suffix][0] in damage and "its name" in damage


def test_a_file_that_was_not_read_to_its_end_has_no_checksum():
    assert read_bytes("sbg", b"x\n" * 5_000_000).report["checksum"] is None
