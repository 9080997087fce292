"""`geotweets redact` skips a file that is in doubt, and refuses where all of them are."""

import os
import shutil

import pytest

from geotweets import redact as copying
from support import backups
from support.archive import Archive, administer
from support.deliveries import contents, deliver, file_name, hour, record, tweet, tweet_id, tweets
from support.forgetting import forget, forget_users
from support.outcomes import failure
from support.redacting import invoke, redact, versions
from support.rot import rot
from support.servers import give_to_server

SECRET = tweet(1, "secret")


def own(number):
    """A tweet that only this hour has."""
    return tweet(2, at=hour(number))


def cga(number):
    return file_name("cga", hour(number))


def assert_reasons(skipped, expected):
    assert set(skipped) == set(expected)
    for path, words in expected.items():
        assert words in skipped[path], path


def test_each_file_in_doubt_is_skipped_and_named_and_the_rest_is_copied(archive):
    paths = [deliver(archive, "cga", hour(n), [SECRET, own(n)]) for n in range(14)]
    beside = [deliver(archive, "sbg", hour(n), [own(n)]) for n in range(14)]
    paths[1].write_bytes(paths[1].read_bytes() + b"torn\r\n" * 20)
    archive.call("CALL accept_file(%s)", cga(1))
    odd_name = deliver(archive, "cga", None, [SECRET, own(14)], "cga/a\\b_2020_09_11_14.csv")
    paths[2].rename(archive.folder / "target")
    paths[2].symlink_to(archive.folder / "target")
    os.link(paths[3], archive.folder / "other name")
    archive.call("CALL run_range()")
    forget(archive, 1)

    deliver(archive, "sbg", hour(4), [])
    beside[5].write_bytes(b"no gzip")
    deliver(archive, "sbg", hour(15), [SECRET]).write_bytes(b"never read")
    assert invoke(archive, "backfill").exit_code == 1
    deliver(archive, "cga", hour(6), [SECRET, own(6), tweet(3, "grown")])
    deliver(archive, "sbg", hour(7), [own(7), tweet(3, "grown")])
    deliver(archive, "cga", hour(16), [SECRET, own(16)])
    beside[8].unlink()
    paths[9].unlink()
    rot(paths[10])
    archive.call("UPDATE _files SET checksum = NULL WHERE path = %s", cga(11))
    os.utime(paths[12])

    copies, skipped = redact(archive)

    assert copies == {cga(n): contents("cga", [own(n)]) for n in (0, 13)}
    expected = {
        cga(1): "accepted",
        cga(2): "link",
        cga(3): "link",
        cga(4): "held",
        cga(5): "failed",
        cga(6): "pending",
        cga(7): "pending",
        cga(8): "lacks",
        cga(9): "lacks",
        cga(10): "the logged checksum",
        cga(11): "no logged checksum",
        cga(12): "pending",
        f"cga/{odd_name.name}": "backslash",
        # Nobody knows what these hold.
        file_name("sbg", hour(4)): "held",
        file_name("sbg", hour(5)): "failed",
        file_name("sbg", hour(7)): "pending",
        file_name("sbg", hour(15)): "failed",
        cga(16): "pending",
    }
    assert_reasons(skipped, expected)


@pytest.mark.slow
def test_cut_and_repeated_files_keep_their_marks(archive):
    cut = deliver(archive, "cga", hour(0), [SECRET, own(0), tweet(3)])
    cut.write_bytes(cut.read_bytes()[:-60])
    for number in (1, 2):
        deliver(archive, "cga", hour(number), [SECRET, own(1)])
    # The later of these two stays marked by its tweets' times, whatever becomes of the earlier.
    for number in (3, 48):
        deliver(archive, "cga", hour(number), [SECRET, own(3)])
    archive.call("CALL run_range()")
    forget(archive, 1)

    copies, skipped = redact(archive)

    assert set(copies) == {cga(3)}
    assert_reasons(skipped, {cga(0): "cut", cga(1): "repeat", cga(2): "repeat", cga(48): "repeat"})


@pytest.mark.slow
def test_an_ignored_file_is_named_if_its_name_has_an_hour_with_a_forgotten_tweet(archive):
    for number, held in enumerate([[SECRET, own(0)], [own(1)]]):
        path = deliver(archive, "cga", hour(number), held)
        shutil.copy(path, f"{path}.bak")
    archive.call("CALL run_range()")
    forget(archive, 1)

    copies, skipped = redact(archive)

    assert_reasons(skipped, {f"{cga(0)}.bak": "ignored"})
    (archive.data / cga(0)).write_bytes(copies[cga(0)])
    archive.call("CALL run_range()")
    assert redact(archive, "again") == ({}, skipped)


@pytest.mark.slow
def test_a_copy_that_would_load_otherwise_is_not_kept(archive):
    # Too few rows would be left to show that latitude and longitude are swapped.
    swapped = tweets(range(100, 110), "secret", latitude=120.5, longitude=30.5)
    deliver(archive, "cga", hour(0), [*swapped, tweet(2, latitude=13.0, longitude=47.0)])
    # Only the forgotten record has an empty number, without which NA would mean NULL in a text.
    numbers = dict.fromkeys(["retweets", "tweet_favorites", "quoted_status_id", "followers"], "NA")
    numbers |= dict.fromkeys(["friends", "user_favorites", "status"], "NA")
    deliver(archive, "sbg", hour(1), [SECRET, tweet(3, "NA", **numbers)])
    # The forgotten record's quote ends a torn one, which would now take in its neighbour.
    start, _, end = record("cga", tweet(4, "one\ntwo", source="web")).partition(b"\n")
    plain = tweet(5, source="web")
    deliver(archive, "cga", hour(2), [own(2), start + b"\n", SECRET, plain, end])
    # Nothing readable would be left, or too large a share of bad records.
    deliver(archive, "cga", hour(3), [SECRET, b"torn\r\n"])
    deliver(archive, "cga", hour(4), [*[SECRET] * 300, own(4), *[b"torn\r\n"] * 11])
    archive.call("CALL run_range()")
    forget(archive, 1, *range(100, 110))

    copies, skipped = redact(archive)

    assert copies == {}
    expected = dict.fromkeys([cga(0), file_name("sbg", hour(1)), cga(2)], "would not load as")
    assert_reasons(skipped, expected | dict.fromkeys([cga(3), cga(4)], "bad file"))


def test_the_logs_cannot_take_out_a_row_whose_id_is_not_forgotten(archive):
    for number in (0, 1):
        deliver(archive, "cga", hour(number), [SECRET, own(number), b"torn\r\n"])
    archive.call("CALL run_range()")
    forget(archive, 1)
    # As if another version of the feeder had rejected the sound row in line 3.
    file_id = "(SELECT file_id FROM _files WHERE path = %s)"
    archive.call(f"UPDATE _bad_records SET line = 3, raw = '' WHERE file_id = {file_id}", cga(0))
    wrong = [own(1)["message_id"]]
    archive.call("UPDATE _files SET forgotten_ids = %s WHERE path = %s", wrong, cga(1))

    copies, skipped = redact(archive)

    assert copies == {}
    assert_reasons(skipped, dict.fromkeys([cga(0), cga(1)], "no longer reads as it was logged"))


@pytest.mark.slow
@pytest.mark.parametrize("step", ["_Reading", "write_feed_file"])
def test_a_file_that_changes_between_the_readings_is_skipped(archive, monkeypatch, step):
    path = deliver(archive, "cga", hour(0), [SECRET, own(0)])
    archive.call("CALL run_range()")
    forget(archive, 1)
    real = getattr(copying, step)
    monkeypatch.setattr(copying, step, lambda *args: rot(path) and real(*args))

    done = invoke(archive, "redact", archive.folder / "clean")

    assert done.exit_code == 1
    assert f"Skipped {cga(0)}: it does not have the logged checksum" in done.stdout
    assert [each.name for each in (archive.folder / "clean").iterdir()] == [".originals.sha256"]


def test_a_trial_has_read_only_a_part_of_each_file(archive):
    deliver(archive, "cga", hour(0), [own(0), SECRET])
    archive.call("UPDATE settings SET max_rows = 1")
    archive.call("CALL run_range()")
    assert redact(archive, "before any request") == ({}, {})
    forget(archive, 1)

    assert_reasons(redact(archive)[1], {cga(0): "partial"})


@pytest.mark.slow
def test_a_file_that_was_away_when_its_user_was_forgotten_is_named(archive):
    path = deliver(archive, "cga", hour(0), [own(0), tweet(1, "secret", user_id=66)])
    archive.call("CALL run_range()")
    archive.call("DROP TABLE final_db_2020_09")
    (archive.output / "2020_09_11_00.csv").unlink()
    (archive.data / "cga/.keep").touch()
    path.rename(archive.folder / "away")
    forget_users(archive, 66)
    (archive.folder / "away").rename(path)

    assert_reasons(redact(archive)[1], {cga(0): "searched"})


@pytest.mark.slow
def test_a_file_whose_hour_would_fail_for_a_dropped_month_is_skipped(forgotten):
    forgotten.call("DROP TABLE final_db_2020_09")
    assert_reasons(redact(forgotten)[1], {cga(0): "restored"})


@pytest.fixture
def forgotten(archive):
    deliver(archive, "cga", hour(0), [SECRET, own(0)])
    archive.call("CALL run_range()")
    forget(archive, 1)
    return archive


def refusal(archive, *options):
    done = invoke(archive, *options, "redact", archive.folder / "refused")
    assert done.exit_code == 3
    assert not (archive.folder / "refused").exists()
    return done.stderr


@pytest.mark.slow
def test_the_folder_must_be_empty_and_apart(forgotten):
    top, data = forgotten.folder, forgotten.data
    for name in ("disk", "full/.hidden"):
        (top / name).mkdir(parents=True)
    (data / "sbg/2020").symlink_to(top / "disk")
    (data / "sbg/circle").symlink_to(data)
    (top / "link").symlink_to(data)
    before = versions(top)
    within = ["data/new", "data/cga/a/b", "link/new", "full/../data/new", "disk", "disk/new"]
    within += ["output/new", "output/.geotweets-ledger/new"]

    for name in [*within, "full", "data"]:
        done = invoke(forgotten, "redact", top / name)
        assert done.exit_code == 2, name
        assert ("is within" if name in within else "is not empty") in done.stderr

    assert versions(top) == before
    before = versions(data)
    invoke(forgotten, "redact", top / "data/new/../../apart")
    assert (top / "apart" / cga(0)).exists()
    assert versions(data) == before


@pytest.mark.slow
def test_it_reads_the_data_folder_where_this_machine_has_it(forgotten):
    mounted = shutil.copytree(forgotten.data, forgotten.folder / "mounted")
    for folder, code in [(mounted / "new", 2), (forgotten.folder / "clean", 0)]:
        assert invoke(forgotten, "redact", folder, "--data-dir", mounted).exit_code == code
    (mounted / cga(0)).unlink()
    done = invoke(forgotten, "redact", forgotten.folder / "again", "--data-dir", mounted)
    assert f"Skipped {cga(0)}: it cannot be read in {mounted}" in done.stdout


def test_it_needs_a_superuser(forgotten, new_role):
    forgotten.dsn = forgotten.server.dsn(forgotten.name, new_role("geotweets_operator"))
    assert "needs a superuser" in refusal(forgotten)


@pytest.mark.slow
def test_it_refuses_while_an_erasure_is_unfinished(forgotten):
    export = forgotten.output / "2020_09_11_00.csv"
    export.rename(forgotten.folder / "export")
    export.with_suffix(".csv.gz").write_bytes(b"\x1f\x8b damaged")
    assert "unfinished" in failure(forgotten, "CALL forget_tweets(%s)", [own(0)["message_id"]])

    assert "unfinished" in refusal(forgotten)


@pytest.mark.slow
@backups.RESTORES
def test_it_refuses_after_a_recovery_until_the_ledger_is_replayed(forgotten):
    backup = backups.dump(forgotten)
    forget(forgotten, 2)
    backups.restore(forgotten, backup)
    assert "nothing was redacted" in refusal(forgotten)

    forgotten.cli("install", "--overwrite-exports")

    assert redact(forgotten) == ({cga(0): contents("cga", [])}, {})


@pytest.mark.slow
@pytest.mark.one_server("it clones the database")
def test_it_refuses_in_a_copy_of_the_database_also_with_a_folder_of_its_own(forgotten, folder):
    forgotten.disconnect()
    name = f"{forgotten.name}_copy"
    administer(forgotten.server, f"CREATE DATABASE {name} TEMPLATE {forgotten.name}")
    copy = Archive(forgotten.server, name, folder)
    try:
        assert "belongs to another archive" in refusal(copy)
        copy.cli("install", "--output-dir", copy.output)
        hint = refusal(copy).partition("If this one has replaced it: ")[2]
        copy.call(hint.partition(". ")[0])
        assert invoke(copy, "redact", folder / "clean").exit_code == 0
    finally:
        administer(forgotten.server, f"DROP DATABASE {name} WITH (FORCE)")
    assert set(redact(forgotten)[0]) == {cga(0)}


@pytest.mark.slow
@pytest.mark.one_server("it installs anew")
def test_it_refuses_while_another_schema_on_the_folder_lacks_a_request(forgotten, folder):
    give_to_server(forgotten.server, folder)
    forgotten.cli("--schema", "v2", "install", "--data-dir", forgotten.data, "--output-dir", folder)
    ids = folder / ".ids"
    ids.write_text(f"{tweet_id(2)}\n")
    invoke(forgotten, "forget", "--ids", ids, "--yes")

    assert "v2" in refusal(forgotten)

    invoke(forgotten, "--schema", "v2", "forget", "--ids", ids, "--yes")
    assert redact(forgotten) == ({cga(0): contents("cga", [])}, {})
