"""The feeder's commands, as the server runs them."""

import json
import os
import signal
import subprocess
import sys

import pytest
import xxhash

from geotweets.feeder import __version__
from support.deliveries import contents, tweets, write

START = "from geotweets.programs import main; main()"


def program(*arguments, options=()):
    command = [sys.executable, *options, "-c", START, __version__, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def listing(folder):
    output, _ = program("feeder", "list", folder, "2020-01-01", "2021-01-01").communicate()
    rows = (line.split("\t") for line in output.decode().splitlines())
    return sorted([value for value in row if value != r"\N"] for row in rows)


def test_the_listing_tells_a_missing_folder_from_an_empty_one_and_one_emptied_on_purpose(tmp_path):
    (tmp_path / "sbg").mkdir()
    assert listing(tmp_path) == [["cga", "missing"], ["sbg", "empty"]]

    (tmp_path / "sbg/.keep").touch()
    (tmp_path / "cga/2020").mkdir(parents=True)
    assert listing(tmp_path) == []


def test_the_listing_has_the_hour_in_an_ignored_files_name(tmp_path):
    for name in ["cga/x_2020_09_11_05.zip", "cga/2020_09_11.zip", "sbg/2019-9-11-7 (1).csv"]:
        write(tmp_path / name, b"")

    assert listing(tmp_path) == [
        ["cga/2020_09_11.zip", "cga"],
        ["cga/x_2020_09_11_05.zip", "cga", "2020-09-11 05:00:00"],
        ["sbg/2019-9-11-7 (1).csv", "sbg", "2019-09-11 07:00:00"],
    ]


def test_checksums_need_neither_arrow_nor_numpy(tmp_path):
    data = os.urandom(1 << 20)
    status = write(tmp_path / "sbg/a", data).stat()
    os.mkfifo(tmp_path / "pipe")

    process = program("checksums", tmp_path, '["sbg/a", "gone", "pipe"]', options=["-Ximporttime"])
    output, imports = process.communicate()

    found, *others = json.loads(output)
    assert found == {
        "path": "sbg/a",
        "size": status.st_size,
        "mtime_ns": status.st_mtime_ns,
        "checksum": xxhash.xxh3_128_hexdigest(data),
    }
    assert [other["checksum"] for other in others] == [None, None]
    assert b"numpy" not in imports and b"pyarrow" not in imports


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_a_signal_or_a_closed_pipe_ends_the_feeder_silently(tmp_path, number):
    write(tmp_path / "a.csv", contents("sbg", tweets(range(100), "long" * 10_000)))
    file = {"path": "a.csv", "feed": "sbg", "hour_number": 1, "file_rank": 1}
    file |= dict.fromkeys(["max_rows", "accepted", "may_give_up"])

    with program("feeder", "rows", tmp_path, json.dumps([file])) as process:
        assert process.stdout.read(6) == b"PGCOPY"
        if number == signal.SIGPIPE:
            process.stdout.close()
        else:
            process.send_signal(number)

        assert (process.wait(30), process.stderr.read()) == (-number, b"")
