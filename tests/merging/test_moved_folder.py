"""A file with a new mtime but its logged size and checksum is unchanged."""

import json
import shutil

import pytest

from support.deliveries import deliver, file_name, hour, tweet, tweets, write
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, failure, states, texts
from support.released import restore

CUT = file_name("sbg", hour(3))


@pytest.fixture
def loaded(archive):
    for number in range(3):
        deliver(archive, "sbg", hour(number), tweets([10 * number, 10 * number + 1], "sbg"))
        deliver(archive, "cga", hour(number), tweets([10 * number + 1, 10 * number + 2], "cga"))
    archive.call(RUN_DAY)
    return archive


def copy_data(archive):
    """As `cp -r` does, without the times."""
    old = archive.data.rename(archive.folder / "old")
    shutil.copytree(old, archive.data, copy_function=shutil.copy)
    shutil.rmtree(old)


def untouched(archive):
    return (
        archive.rows("SELECT xmin::text, * FROM final_db ORDER BY message_id"),
        archive.rows("SELECT * FROM hour_status ORDER BY hour"),
        archive.rows("SELECT to_jsonb(f) - 'mtime_ns' FROM file_log AS f ORDER BY path"),
        {path: path.stat().st_mtime_ns for path in archive.output.iterdir()},
    )


def merged_since(archive, entry):
    query = "SELECT hour FROM history WHERE entry > %s AND state = 'done' ORDER BY 1"
    return [at for (at,) in archive.rows(query, entry)]


def last_entry(archive):
    return archive.value("SELECT coalesce(max(entry), 0) FROM history")


def test_a_copied_folder_costs_only_its_hashing(loaded):
    before = untouched(loaded)
    copy_data(loaded)
    estimate = json.loads(loaded.cli("backfill", "--dry-run", "--json").stdout)["estimate"]
    assert (estimate["hours_to_hash"], estimate["database_bytes"]) == (3, 0)

    hashed, nothing = loaded.call(RUN_DAY)

    assert "6 of 6 are unchanged" in hashed and "nothing new" in nothing
    assert untouched(loaded) == before
    for path, mtime_ns in loaded.rows("SELECT path, mtime_ns FROM file_log"):
        assert mtime_ns == (loaded.data / path).stat().st_mtime_ns
    assert loaded.call(RUN_DAY) == [nothing]
    assert loaded.rows("SELECT * FROM pending_hours()") == []
    assert loaded.value("SELECT status() #> '{folder, pending_hours}'") == 0


def test_a_file_of_the_same_size_with_other_bytes_is_merged(loaded):
    copy_data(loaded)
    deliver(loaded, "cga", hour(1), tweets([11, 12], "CGA"))
    entry = last_entry(loaded)

    loaded.call(RUN_DAY)

    assert merged_since(loaded, entry) == [hour(1)]
    assert_as_if_freshly_loaded(loaded)


def test_verify_goes_by_the_bytes_too(loaded):
    copy_data(loaded)
    changed = deliver(loaded, "cga", hour(1), tweets([11, 12], "CGA"))

    assert loaded.rows("SELECT problem, subject FROM verify()") == [
        ("not loaded", f"cga/{changed.name}")
    ]


def test_a_copy_triggers_nothing_in_an_hour_whose_other_file_was_moved_away(loaded):
    (loaded.data / file_name("sbg", hour(0))).unlink()
    before = untouched(loaded)
    copy_data(loaded)

    loaded.call(RUN_DAY)

    assert untouched(loaded) == before


@pytest.mark.slow
def test_runners_share_the_hashing(archive):
    for number in range(501):
        deliver(archive, "cga", hour(0), [], f"cga/{number}_2020_09_11_00.csv")
    archive.call(RUN_DAY)
    before = untouched(archive)
    copy_data(archive)

    archive.call("CALL run_day('2020-09-11', p_jobs => 2)")

    assert untouched(archive) == before
    assert archive.value("SELECT count(*) FROM history WHERE action = 'hash'") == 2


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["cut", "corrupt"])
def test_an_accepted_file_stays_accepted_while_its_bytes_are_the_same(archive, damage):
    numbers = range(30_000)  # Enough that the damage lies far from the end.
    path = deliver(archive, "sbg", hour(3), [tweet(n, f"{n * n * 7919:x}") for n in numbers])
    sound = path.read_bytes()
    bad = sound[:9000] if damage == "cut" else sound[:9000] + b"\xff" * 99 + sound[9099:]
    write(path, bad)
    archive.call("CALL accept_file(%s)", CUT)
    copy_data(archive)
    archive.call(RUN_DAY)
    rows = texts(archive)

    for step in ("CALL promote_hour('2020-09-11 03:00')", "CALL reprocess('2020-09-11')"):
        copy_data(archive)
        archive.call(step)
        assert rows and texts(archive) == rows

    write(path, bad[:4] + b"time" + bad[8:])
    assert "accept_file" in failure(archive, RUN_DAY)


@pytest.mark.slow
def test_files_of_the_first_release_get_their_checksum_when_next_read(uninstalled):
    stored = restore(uninstalled, "8a50995-in_use")
    stored.cli("install")
    stored.call("CALL reprocess_hour(%s)", hour(3))

    for expected in ([hour(0), hour(1), hour(600)], []):
        entry = last_entry(stored)
        copy_data(stored)
        failure(stored, "CALL run_range()")
        assert merged_since(stored, entry) == expected

    stored.call("CALL reprocess_hour(%s)", hour(3))
    assert states(stored)[3] == "done"
