"""Which files count, and in which order."""

import gzip
import os

import pytest

from support.deliveries import contents, deliver, hour, tweet, write
from support.outcomes import RUN_DAY, failure, texts

COUNTED = {
    "sbg/2020_9_11_00.csv.gz": 0,
    "sbg/2020_09_11_01.csv": 1,
    "sbg/2020_9_11_2.tsv": 2,
    "sbg/2020/september/2020_9_11_03.tsv.gz": 3,
    "cga/2020_09_11_00.csv": 0,
    "cga/geo_tweets_hour_2020_9_11_1.csv.gz": 1,
    "cga/2020/backup2_2020_09_11_23.csv": 23,
}
IGNORED = [
    "2020_9_11_00.csv",
    "sbg/sentiment_2020_9_11_00.csv",
    "sbg/2020_9_11_00.csv.part",
    "sbg/2020_9_11_00.csv.zip",
    "sbg/2020_9_11_00 (1).csv",
    "sbg/2020_9_11_24.csv",
    "sbg/2020_9_31_00.csv",
    "cga/geo_tweets_hour_2020_09_11.csv",
    "cga/notes.txt",
    os.fsdecode(b"cga/not_utf8_\xff.txt"),
]


def test_a_file_counts_by_its_name_and_the_others_are_reported(archive):
    for number, name in enumerate([*COUNTED, *IGNORED]):
        deliver(archive, "cga" if name.startswith("cga") else "sbg", None, [tweet(number)], name)

    notices = archive.call(RUN_DAY)

    logged = dict(archive.rows("SELECT path, hour FROM file_log"))
    assert logged == {name: hour(number) for name, number in COUNTED.items()}
    assert set(texts(archive)) == set(range(len(COUNTED)))
    assert any(f"ignored for their names: {len(IGNORED)}," in notice for notice in notices)


def test_hidden_files_and_folders_neither_count_nor_are_reported(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    for name in ["sbg/.snapshot/", "cga/._", "cga/~$", "cga/2020/~$old/", ".Trash/"]:
        deliver(archive, "cga", None, [tweet(2)], f"{name}2020_9_11_00.csv")

    notices = archive.call(RUN_DAY)

    assert set(texts(archive)) == {1}
    assert "ignored" not in " ".join(notices)


def test_all_files_of_an_hour_load_in_bytewise_order(archive):
    prefixes = ["B", "Z/", "_", "a", "é"]
    for place, prefix in enumerate(prefixes):
        records = [tweet(number, prefix) for number in range(place + 1)]
        deliver(archive, "cga", None, records, f"cga/{prefix}2020_09_11_00.csv")

    archive.call(RUN_DAY)

    assert texts(archive) == dict(enumerate(prefixes))


@pytest.mark.slow
def test_linked_folders_and_files_are_followed_but_not_in_circles(archive):
    disk = archive.folder / "disk"
    write(disk / "2020/2020_9_11_00.csv.gz", gzip.compress(contents("sbg", [tweet(1)])))
    (archive.data / "sbg/2020").symlink_to(disk / "2020")
    (disk / "2020/up").symlink_to(archive.data / "sbg")
    linked = write(disk / "anything", contents("cga", [tweet(2)]))
    (archive.data / "cga/2020_09_11_00.csv").symlink_to(linked)

    archive.call(RUN_DAY)

    assert set(texts(archive)) == {1, 2}
    assert archive.value("SELECT count(*) FROM file_log") == 2


@pytest.mark.slow
def test_an_hour_may_have_more_files_than_fit_in_one_command(archive):
    deliver(archive, "sbg", hour(0), [tweet(0)])
    folder = "/".join(["long" * 60] * 12)
    for number in range(1, 51):
        deliver(archive, "cga", hour(1), [tweet(number)], f"cga/{folder}/{number}_2020_9_11_1.csv")

    archive.call("CALL run_range()")

    assert archive.value("SELECT count(*) FROM final_db") == 51


def test_only_a_dangling_link_that_could_be_a_folder_stops_the_run(archive):
    (archive.data / "cga/latest.txt").symlink_to("gone.txt")
    assert "cga/latest.txt" in " ".join(archive.call("CALL run_range()"))

    (archive.data / "cga/2020").symlink_to("unmounted")
    assert "links to unmounted" in failure(archive, "CALL run_range()")


def test_a_looping_link_is_ignored_or_fails_only_its_own_hour(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    for name in ("loop", "loop.txt", "2020_09_11_01.csv"):
        (archive.data / "cga" / name).symlink_to(name)

    assert "cga/2020_09_11_01.csv: it cannot be read" in failure(archive, RUN_DAY)
    assert set(texts(archive)) == {1}


@pytest.mark.slow
def test_control_characters_are_escaped_in_a_name_that_is_only_shown(archive):
    write(archive.data / "cga/\x1b[2J\x9b\n.txt", b"")
    deliver(archive, "cga", None, [tweet(1)], "cga/\x1b\t2020_09_11_00.csv")

    assert r"cga/\x1b[2J\x9b\n.txt" in " ".join(archive.call(RUN_DAY))
    assert archive.value("SELECT path FROM file_log") == "cga/\x1b\t2020_09_11_00.csv"

    (archive.data / "cga/\x1b[1m").symlink_to("\x07")
    assert r"cga/\x1b[1m links to \x07" in failure(archive, RUN_DAY)
