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


@pytest.mark.parametrize("zeros", [4, 20_000])
def test_xz_may_be_padded_after_each_stream_in_fours(zeros):
    first, second = compressed(".xz", DATA[:1000]), compressed(".xz", DATA[1000:])
    stored = first + bytes(zeros) + second + bytes(zeros)

    reading = read_bytes("sbg", stored, "h.csv.xz")

    assert (len(reading.rows), reading.report["damage"]) == (1500, None)
    assert reading.report["checksum"] == xxhash.xxh3_128_hexdigest(stored)
    assert read_bytes("sbg", first + bytes(zeros + 1) + second, "h.csv.xz").report["damage"]


def test_a_zstd_window_over_the_limit_is_named_in_any_frame():
    zstd = import_module(COMPRESSIONS[".zst"][1])

    def frame(window_log):
        stream = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: window_log})
        return stream.compress(DATA) + stream.flush()

    # The start of a frame that gives its size, 200 MiB, in place of a window.
    one_segment = b"\x28\xb5\x2f\xfd\xa0" + (200 << 20).to_bytes(4, "little")

    assert read_bytes("sbg", frame(27), "h.csv.zst").report["damage"] is None
    for stored in (frame(28), frame(20) + frame(28), one_segment):
        assert "limit of 128 MiB" in read_bytes("sbg", stored, "h.csv.zst").report["damage"]
