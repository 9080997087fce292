"""The ledger keeps requests outside the database, so that no recovery or rebuild undoes them."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from geotweets.id_lists import TWEETS, USERS, read_list
from support.archive import run
from support.backups import RESTORES, dump, restore
from support.deliveries import deliver, hour, tweet, tweet_id
from support.forgetting import (
    alert_codes,
    assert_settled,
    exports_with,
    forget,
    forget_users,
    ledger_files,
)
from support.outcomes import RUN_DAY, failure, texts
from support.servers import give_to_server

TAKE_OVER = "CALL take_over_exports()"
ANOTHER_ARCHIVE = "UPDATE settings SET archive_id = gen_random_uuid()"


@pytest.fixture
def loaded(archive):
    records = [tweet(1, "secret"), tweet(2, "secret", user_id=7001), tweet(3), tweet(4)]
    deliver(archive, "sbg", hour(0), records)
    archive.call(RUN_DAY)
    return archive


def ledger(archive):
    return archive.output / ".geotweets-ledger"


def cut_off_request(archive, *numbers):
    """Its file is written, and its transaction is lost, as after a cancel or a crash."""
    archive.call("BEGIN; SELECT _ask_to_forget(%s, NULL); ROLLBACK", list(map(tweet_id, numbers)))


def assert_gone(archive):
    assert texts(archive).keys() == {3, 4}
    assert exports_with(archive, "secret") == []
    assert alert_codes(archive) == set()


@pytest.mark.slow
@RESTORES
def test_after_a_restore_status_and_verify_say_so_until_the_tweets_are_gone_again(loaded):
    backup = dump(loaded)
    forget(loaded, 1)
    forget_users(loaded, 7001)
    loaded.call("CALL forget_tweets('{7}', p_reference => 'T-7')")
    restore(loaded, backup)

    assert "undone_erasure" in alert_codes(loaded)
    verified = loaded.cli("verify", check=False)
    assert "undone erasure" in verified.stdout
    assert "forget`" in verified.stderr and "reprocess" not in verified.stderr

    assert loaded.call(TAKE_OVER) == []
    assert alert_codes(loaded) == {"unfinished_erasure"}
    assert loaded.value("SELECT count(*) FROM verify() WHERE problem = 'undone erasure'") == 3

    loaded.call("CALL reprocess('2020-09-11')")
    assert_gone(loaded)
    assert_settled(loaded)
    assert loaded.value("SELECT count(*) FROM history WHERE detail ~ 'T-7, replayed'") == 2


@pytest.mark.slow
@RESTORES
def test_requests_with_the_same_number_stay_apart_and_install_finishes_them(loaded):
    backup = dump(loaded)
    with pytest.raises(Exception, match="rounding"):
        forget(loaded, 0, 1)  # A replay must not fail on that.
    hidden = ledger_files(loaded)[0].rename(loaded.folder / ledger_files(loaded)[0].name)
    restore(loaded, backup)
    loaded.call(TAKE_OVER)
    forget_users(loaded, 7001)
    hidden.rename(ledger(loaded) / hidden.name)

    assert "carried out again: 1" in loaded.cli("install").stdout

    assert_gone(loaded)


@pytest.mark.slow
@pytest.mark.one_server("it installs anew")
@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_a_rebuild_into_the_same_folder_adopts_the_requests(loaded, is_elsewhere):
    folder = loaded.folder / "private" if is_elsewhere else ledger(loaded)
    forget(loaded, 1)
    if is_elsewhere:
        loaded.cli("install", "--ledger-dir", folder)
        shutil.rmtree(ledger(loaded))
    forget_users(loaded, 7001)
    loaded.disconnect()
    assert f"ledger {folder}," in loaded.cli("uninstall", "--drop-data", "--yes").stdout

    folders = "--data-dir", loaded.data, "--output-dir", loaded.output
    loaded.cli("install", *folders, "--overwrite-exports")
    loaded.call(RUN_DAY)

    assert_gone(loaded)


def test_an_archive_that_is_not_empty_refuses_the_requests_of_another(loaded):
    cut_off_request(loaded, 1)
    loaded.call(ANOTHER_ARCHIVE)
    [file] = ledger_files(loaded)

    for statement in (RUN_DAY, TAKE_OVER):
        message = failure(loaded, statement)
        assert "another archive" in message and str(file) in message
    assert len(texts(loaded)) == 4 and alert_codes(loaded) == {"undone_erasure"}
    file.unlink()
    loaded.call(RUN_DAY)


def test_a_file_is_private_and_a_list_of_its_ids(loaded):
    loaded.call("SELECT _ask_to_forget(%s, '{7001, 8}', 'T-1')", [tweet_id(1), 7])
    [file] = ledger_files(loaded)

    assert [path.stat().st_mode & 0o777 for path in (ledger(loaded), file)] == [0o700, 0o600]
    header, _, table = file.read_text().partition("\n")
    assert json.loads(header)["reference"] == "T-1"
    (copy := loaded.folder / "list").write_text(table)
    assert read_list(copy, TWEETS).ids.tolist() == [7, tweet_id(1)]
    assert read_list(copy, USERS).ids.tolist() == [8, 7001]


def test_a_ledger_that_others_could_write_or_a_damaged_file_is_never_replayed(loaded):
    cut_off_request(loaded, 1)
    [file] = ledger_files(loaded)
    for path, mode in [(ledger(loaded), 0o770), (file, 0o606)]:
        private = path.stat().st_mode
        path.chmod(mode)
        assert f"{path} is open to others" in failure(loaded, RUN_DAY)
        path.chmod(private)

    real = ledger(loaded).rename(loaded.folder / "real")
    ledger(loaded).symlink_to(real)
    assert "is a link" in failure(loaded, RUN_DAY)
    ledger(loaded).unlink()
    real.rename(ledger(loaded))

    file.write_text(file.read_text().replace(str(tweet_id(1)), str(tweet_id(3))))
    message = failure(loaded, RUN_DAY)
    assert "the ledger has damaged files" in message and str(file) in message
    assert len(texts(loaded)) == 4 and alert_codes(loaded) == {"undone_erasure"}


@pytest.mark.slow
def test_a_damaged_file_is_noticed_and_written_again_while_the_database_has_its_request(loaded):
    forget(loaded, 1)
    forget_users(loaded, 7001)
    before = {file: file.read_bytes() for file in ledger_files(loaded)}
    first, second = before
    first.touch()
    assert alert_codes(loaded) == set()

    for damaged in (before[first][:-5], b"", b"[]\n"):
        first.write_bytes(damaged)
        assert alert_codes(loaded) == {"no_ledger"}
    cut_off_request(loaded, 9)  # Nor does the damage hold up a replay.
    loaded.call(RUN_DAY)
    assert first.read_bytes() == before[first]

    mtime = second.stat().st_mtime
    second.write_bytes(before[second][:-2] + b"7\n")
    os.utime(second, (mtime, mtime))  # as when it rots
    verified = loaded.cli("verify", "--checksums", "--json", check=False)
    [finding] = json.loads(verified.stdout)["findings"]
    assert (finding["problem"], finding["subject"]) == ("altered file", str(second))
    second.unlink()
    loaded.call(RUN_DAY)
    assert {file: file.read_bytes() for file in before} == before
    assert_settled(loaded)


@pytest.mark.slow
@pytest.mark.one_server("it installs anew")
def test_a_rebuild_that_cannot_read_the_ledger_says_so(loaded):
    forget(loaded, 1, 2)
    loaded.disconnect()
    loaded.cli("uninstall", "--drop-data", "--yes")
    ledger(loaded).chmod(0)  # as if it were another user's

    folders = "--data-dir", loaded.data, "--output-dir", loaded.output
    installed = loaded.cli("install", *folders, "--overwrite-exports")

    assert "may be lost" in installed.stdout and "lost_requests" in alert_codes(loaded)
    ledger(loaded).chmod(0o700)
    loaded.call(TAKE_OVER)
    loaded.call(RUN_DAY)
    assert_gone(loaded)


@pytest.mark.slow
@pytest.mark.parametrize("step", ["run_day", "promote_hour", "export_hour"])
def test_a_request_stands_once_its_file_does_and_no_export_is_written_without_it(loaded, step):
    cut_off_request(loaded, 1, 2)
    assert alert_codes(loaded) == {"undone_erasure"}

    loaded.call(f"CALL {step}('2020-09-11')")

    assert exports_with(loaded, "secret") == []
    forget(loaded)
    assert_gone(loaded)


@pytest.mark.slow
def test_what_the_ledger_lacks_is_written_again(loaded):
    forget(loaded, 1)
    forget_users(loaded, 7001)
    before = {file: file.read_bytes() for file in ledger_files(loaded)}
    shutil.rmtree(ledger(loaded))
    assert alert_codes(loaded) == {"no_ledger"}

    loaded.call(RUN_DAY)

    assert {file: file.read_bytes() for file in ledger_files(loaded)} == before
    assert_gone(loaded)


@pytest.mark.slow
@RESTORES
@pytest.mark.parametrize("option", ["--ledger-dir", "--output-dir"])
def test_a_new_folder_gets_a_copy_and_an_older_backup_finds_it(loaded, option):
    backup, new = dump(loaded), loaded.folder / "new"
    forget(loaded, 1)
    loaded.cli("install", option, new)
    forget_users(loaded, 7001)
    assert len(ledger_files(loaded)) == 1
    assert (
        len(ledger_files(loaded, new if option == "--ledger-dir" else new / ledger(loaded).name))
        == 2
    )
    shutil.copy(loaded.output / "2020_09_11_00.csv", new)

    restore(loaded, backup)
    loaded.call(TAKE_OVER)
    receipt = forget(loaded)[-1]

    assert_gone(loaded)
    assert (f"earlier exports    {new}" in receipt) == (option == "--output-dir")


@pytest.mark.slow
@RESTORES
def test_a_copy_with_its_own_output_folder_leaves_the_originals_ledger(loaded):
    shared = loaded.folder / "private"
    loaded.cli("install", "--ledger-dir", shared)
    forget(loaded, 1)
    mark = shared / ".geotweets-owner"
    mark.write_text(original := mark.read_text().replace("/0", "/9", 1))
    assert "belongs to another archive" in failure(loaded, RUN_DAY)

    loaded.output = loaded.folder / "own"
    loaded.cli("install", "--output-dir", loaded.output)
    forget_users(loaded, 7001)

    assert [len(ledger_files(loaded, each)) for each in (shared, ledger(loaded))] == [1, 2]
    assert mark.read_text() == original


@pytest.mark.slow
def test_without_a_private_ledger_all_works_but_says_that_a_recovery_would_undo_it(loaded):
    ledger(loaded).chmod(0o777)

    assert "a recovery would undo it" in forget(loaded, 1, 2)[-1]
    loaded.call(RUN_DAY)
    assert (
        "ledger is open"
        in loaded.cli("install", "--ledger-dir", ledger(loaded), check=False).stderr
    )
    loaded.cli("install")

    assert texts(loaded).keys() == {3, 4}
    assert (ledger_files(loaded), alert_codes(loaded)) == ([], {"no_ledger"})
    ledger(loaded).chmod(0o700)
    loaded.call(RUN_DAY)
    assert_gone(loaded)


@pytest.mark.slow
@RESTORES
def test_a_mistake_is_undone_by_removing_its_file_and_restoring(loaded):
    backup = dump(loaded)
    forget(loaded, 3)
    mistake = loaded.value("SELECT forget_receipt()")["ledger_file"]
    forget(loaded, 1, 2)

    (ledger(loaded) / mistake).unlink()
    restore(loaded, backup)
    loaded.call(TAKE_OVER)
    loaded.call("CALL reprocess('2020-09-11')")

    assert_gone(loaded)
    assert_settled(loaded)


@pytest.mark.slow
@RESTORES
@pytest.mark.parametrize("lost", ["disk", "ledger"])
def test_a_takeover_that_finds_no_ledger_warns_and_alerts_until_that_is_settled(loaded, lost):
    backup = dump(loaded)
    forget(loaded, 1, 2)
    restore(loaded, backup)
    away = (loaded.output if lost == "disk" else ledger(loaded)).rename(loaded.folder / "away")
    loaded.output.mkdir(exist_ok=True)
    give_to_server(loaded.server, loaded.output)

    [warning] = loaded.call(TAKE_OVER)
    loaded.call(TAKE_OVER)
    loaded.call(RUN_DAY)
    assert "WARNING" in warning and "may be lost" in warning
    assert alert_codes(loaded) == {"lost_requests"}

    if lost == "disk":
        shutil.rmtree(loaded.output)
        away.rename(loaded.output)
        loaded.call(TAKE_OVER)
        forget(loaded)
    else:
        forget(loaded, 1, 2)
        loaded.call("CALL take_over_exports(p_accept_loss => TRUE)")
    assert_gone(loaded)


@pytest.mark.slow
def test_the_ledger_costs_a_plain_run_no_program_of_its_own(loaded):
    forget(loaded, 1)
    starts = loaded.output / "starts"
    logging = ["sh", "-c", f'echo "$@" >> {starts}; exec "$@"', "sh"]
    loaded.call("UPDATE settings SET feeder_command = %s || feeder_command", logging)

    loaded.call(RUN_DAY)

    # The third looks at the export that the request has touched.
    programs = [line.partition("main() ")[2].split()[1] for line in starts.read_text().splitlines()]
    assert programs == ["feeder", "survey_folders", "look"]


@pytest.mark.slow
def test_a_file_with_a_damaged_header_or_an_odd_name_is_named_and_never_replayed(loaded):
    cut_off_request(loaded, 1, 2)
    [file] = ledger_files(loaded)
    first, _, table = (sound := file.read_text()).partition("\n")
    header = json.loads(first)
    faults = [{"asked_at": "2O20"}, {"asked_at": 7}, {"who": None}, {"who": "\0"}]
    faults += [{"reference": "\ud800"}, {"reference": [1]}, {"archive_id": None}]
    cases = [(file.name, f"{json.dumps(header | each)}\n{table}") for each in faults]
    cases += [(file.name, "[" * 60_000), ("20201345T000000Z" + file.name[16:], sound)]
    cases += [(name, sound) for name in (f"{file.name}.bak", "T-7.txt", "caf\udce9")]
    file.unlink()

    for name, text in cases:
        (damaged := ledger(loaded) / name).write_text(text)
        give_to_server(loaded.server, damaged)
        message = failure(loaded, RUN_DAY)
        assert "damaged files, or renamed ones" in message and name[:3] in message, text[:200]
        damaged.unlink()
    assert len(texts(loaded)) == 4

    for name, text in [(file.name, sound), (f"{file.name}~", sound), ("README", "Keep this.")]:
        (ledger(loaded) / name).write_text(text)
    give_to_server(loaded.server, file)
    loaded.call(RUN_DAY)
    assert_gone(loaded)


@pytest.mark.slow
def test_the_ids_that_a_killed_writer_left_go_with_the_next_run(loaded):
    forget(loaded, 1)
    [file] = ledger_files(loaded)
    ended = run([sys.executable, "-c", "import os; print(os.getpid())"]).stdout.strip()
    dead, living = (
        shutil.copy(file, ledger(loaded) / f".{file.name}.{pid}")
        for pid in (ended, loaded.value("SELECT pg_backend_pid()"))
    )

    loaded.call(RUN_DAY)

    assert (dead.exists(), living.exists(), file.exists()) == (False, True, True)


@RESTORES
@pytest.mark.slow
def test_the_receipt_names_every_file_of_a_mistake_after_the_ledger_has_moved(loaded):
    backup = dump(loaded)
    forget(loaded, 3)
    folders = [ledger(loaded), loaded.folder / "second", loaded.folder / "third"]
    for folder in folders[1:]:
        loaded.cli("install", "--ledger-dir", folder)
    forget(loaded, 1, 2)

    receipt = loaded.cli("forget", "--receipt", 1).stdout
    named = [word for word in receipt.split() if word.startswith(str(loaded.folder))]
    assert sorted(map(os.path.dirname, named)) == sorted(map(str, folders))
    for path in named:
        Path(path).unlink()
    restore(loaded, backup)
    loaded.call(TAKE_OVER)
    loaded.call("CALL reprocess('2020-09-11')")

    assert_gone(loaded)


@RESTORES
@pytest.mark.slow
def test_a_copy_with_a_fresh_folder_follows_its_original_which_refuses_the_copys_requests(loaded):
    backup, staging = dump(loaded), loaded.folder / "staging"
    original = loaded.value("SELECT archive_id::text FROM settings")
    forget(loaded, 1)
    restore(loaded, backup)
    loaded.cli("install", "--output-dir", staging)
    loaded.cli("install", "--output-dir", staging := loaded.folder / "moved")
    forget(loaded, 3)
    assert texts(loaded).keys() == {2, 4}
    assert loaded.value("SELECT former_archive_ids::text[] FROM settings") == [original]
    copys = loaded.value("SELECT forget_receipt()")["ledger_file"]

    restore(loaded, backup)
    loaded.call(TAKE_OVER)
    refused = loaded.cli("install", "--output-dir", staging, "--overwrite-exports", check=False)
    loaded.call(RUN_DAY)

    assert "requests of another archive" in refused.stderr and copys in refused.stderr
    assert texts(loaded).keys() == {2, 3, 4}
    assert loaded.value("SELECT archive_id::text FROM settings") == original


@pytest.mark.slow
@RESTORES
def test_after_a_recovery_the_hint_comes_once_and_leads_with_the_takeover(loaded):
    backup = dump(loaded)
    forget(loaded, 1)
    restore(loaded, backup)

    fixes = dict(loaded.rows("SELECT code, fix FROM alerts()"))

    assert {"export_folder", "undone_erasure"} <= fixes.keys()
    [hint] = (fix for fix in fixes.values() if "take_over_exports" in fix)
    assert hint.index("take_over_exports") < hint.index("--output-dir")


@RESTORES
@pytest.mark.slow
def test_a_copy_that_overwrites_its_own_folder_takes_neither_the_originals_id_nor_ledger(loaded):
    vault, staging, moved = (loaded.folder / name for name in ("vault", "staging", "moved"))
    loaded.cli("install", "--ledger-dir", vault)
    backup, mark = dump(loaded), (vault / ".geotweets-owner").read_text()
    identity = "SELECT archive_id, ledger_dir FROM settings"
    [original] = loaded.rows(identity)

    for _ in ("made", "refreshed"):
        restore(loaded, backup)
        loaded.cli("install", "--output-dir", staging, "--overwrite-exports")
        [(archive_id, ledger_dir)] = loaded.rows(identity)
        assert archive_id != original[0] and ledger_dir is None
        assert (vault / ".geotweets-owner").read_text() == mark

    # The original moves on. A backup from before that is its successor in the new folder.
    restore(loaded, backup)
    loaded.call(TAKE_OVER)
    loaded.cli("install", "--output-dir", moved)
    forget(loaded, 1)
    restore(loaded, backup)
    loaded.cli("install", "--output-dir", moved, "--overwrite-exports")
    assert loaded.rows(identity) == [original] and 1 not in texts(loaded)
