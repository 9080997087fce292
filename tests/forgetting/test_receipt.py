"""A receipt names what was not searched and what is left, as it is when it is asked for."""

import json
import shutil
from datetime import datetime

import pytest

from support.archive import geotweets
from support.backups import RESTORES, dump, restore
from support.deliveries import deliver, file_name, hour, record, tweet, tweet_id, write
from support.forgetting import forget, forget_users, ledger_files
from support.outcomes import RUN_DAY, failure

USER = 7001


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2, user_id=USER), tweet(3)])
    archive.call(RUN_DAY)
    return archive


def receipt(archive, request=None):
    return archive.value("SELECT forget_receipt(%s)", request)


def files(*hours):
    return [file_name("sbg", hour(number)) for number in hours]


def test_hours_that_are_not_loaded_are_named_and_their_files_count_once_they_are(archive):
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2)])
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(3, user_id=USER)])
    deliver(archive, "sbg", hour(1), [tweet(4, user_id=USER, latitude="north")])
    failure(archive, RUN_DAY)
    deliver(archive, "sbg", hour(2), [tweet(5, user_id=USER), tweet(6)])
    ignored = write(archive.data / f"{file_name('sbg', hour(3))}.gz", b"")
    unloaded = {"held_hours": 1, "failed_hours": 1, "pending_hours": 1, "ignored_files": 1}

    assert archive.value("SELECT not_searched FROM preview_forget('{7}')") == unloaded
    words = forget_users(archive, USER)[-1]
    assert "not searched       held hours: 1, failed hours: 1, ignored files: 1, pending" in words
    assert "1 not found in the hours searched" in forget(archive, 6)[-1]
    assert (receipt(archive, 1)["not_searched"], receipt(archive, 1)["files"]) == (unloaded, [])
    assert "not loaded: 1 failed hour." in archive.cli("forget", "--files", 1).stderr

    ignored.unlink()
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2), tweet(3, user_id=USER)])
    deliver(archive, "sbg", hour(1), [tweet(4, user_id=USER)])
    archive.call(RUN_DAY)

    assert (receipt(archive, 1)["not_searched"], receipt(archive, 1)["files"]) == (
        {},
        files(0, 1, 2),
    )
    assert receipt(archive, 2)["files"] == files(2)


@pytest.mark.slow
def test_a_file_is_listed_only_while_it_holds_something_forgotten(loaded):
    torn = record("sbg", tweet(4, "TEXT")).replace(b"TEXT", b"a\nb")
    reply = tweet(6, "bad \udcff byte", reply_to_tweet_id=tweet_id(1))
    deliver(loaded, "sbg", hour(1), [torn, tweet(5)])
    deliver(loaded, "cga", hour(2), [reply])
    loaded.call(RUN_DAY)
    forget(loaded, 1, 4)
    forget_users(loaded, USER)
    assert [receipt(loaded, n)["files"] for n in (1, 2)] == [files(0, 1), files(0)]

    deliver(loaded, "sbg", hour(0), [tweet(3)])
    deliver(loaded, "sbg", hour(1), [tweet(5)])
    loaded.call(RUN_DAY)

    assert [receipt(loaded, n)["files"] for n in (1, 2)] == [[], []]


def test_a_folder_that_cannot_be_looked_at_is_named(loaded):
    forget(loaded, 1)
    reader = loaded.connect().cursor()
    reader.execute("BEGIN READ ONLY; SELECT forget_receipt()")
    [blind] = reader.fetchone()
    reader.execute("ROLLBACK")
    assert "read-only" in blind["unchecked_data_dir"]
    assert blind["files"] == files(0)
    assert str(loaded.output) in blind["unchecked_output_dirs"]

    shutil.rmtree(loaded.data / "sbg")
    assert "not checked        the data folder" in forget(loaded, 3)[-1]


def test_receipts_that_are_made_together_name_the_other_files_of_them_all(loaded):
    deliver(loaded, "sbg", hour(1), [tweet(4)])
    loaded.call(RUN_DAY)
    copies = [str(shutil.copy(each, f"{each}.bak")) for each in sorted(loaded.output.glob("*.csv"))]
    forget(loaded, 1)
    forget(loaded, 4)

    together = loaded.rows("SELECT receipt -> 'other_files' FROM _receipts('{2, 1}')")

    assert together == [(copies,), (copies,)]
    assert receipt(loaded, 2)["other_files"] == copies[1:]


def test_a_later_receipt_names_a_returned_export_and_an_unmounted_output_folder(loaded):
    [export] = loaded.output.glob("*.csv")
    before = export.read_bytes()
    forget(loaded, 1)
    assert receipt(loaded)["returned_exports"] is None

    export.write_bytes(before)
    assert "taken out: 1, the first" in loaded.value("SELECT words FROM _receipts('{1}')")

    loaded.output.rename(loaded.folder / "unmounted")
    loaded.output.mkdir()
    assert receipt(loaded)["unchecked_output_dirs"] == [str(loaded.output)]


@pytest.mark.slow
def test_an_earlier_ledger_that_cannot_be_read_is_named(loaded):
    first, second = loaded.folder / "first", loaded.folder / "second"
    loaded.cli("install", "--ledger-dir", first)
    forget(loaded, 1)
    loaded.cli("install", "--ledger-dir", second)
    assert receipt(loaded)["unchecked_ledgers"] == []

    first.rename(loaded.folder / "unmounted")

    assert f"ledgers not read   {first}\n" in loaded.cli("forget", "--receipt", 1).stdout


@pytest.mark.slow
@RESTORES
def test_a_filed_receipt_leads_to_its_request_after_a_recovery(archive):
    archive.call(RUN_DAY)
    backup = dump(archive)
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2, user_id=USER)])
    archive.call(RUN_DAY)
    archive.call("SELECT nextval(pg_get_serial_sequence('_requests_to_forget', 'request'))")
    filed = archive.call("CALL forget_users(%s, p_reference => 'T-7')", [str(USER)])[-1]
    [file] = ledger_files(archive)
    assert "Request 2," in filed and f"--files {file.name}`" in filed

    restore(archive, backup)
    archive.call("CALL take_over_exports()")
    archive.call(RUN_DAY)

    for name in (1, "1", "T-7", file.name, str(file)):
        assert receipt(archive, name).items() >= {"request": 1, "files": files(0)}.items()
    assert receipt(archive, 2) is receipt(archive, "T-8") is None
    [asked] = (line for line in filed.splitlines() if line.startswith("  asked"))
    assert datetime.strptime(asked.split(maxsplit=1)[1], "%Y-%m-%d %H:%M UTC")
    assert asked in archive.cli("forget", "--receipt", "T-7").stdout
    assert archive.cli("forget", "--files", file).stdout.splitlines() == files(0)


@pytest.mark.slow
def test_a_name_that_fits_no_request_or_several_is_refused(loaded):
    for number in (1, 3):
        loaded.call("CALL forget_tweets(%s, p_reference => 'T-7')", [tweet_id(number)])
    loaded.call("CALL forget_tweets('{7}', p_reference => '1')")

    for name in ("T-7", "1"):
        message = failure(loaded, "SELECT forget_receipt(%s)", name)
        assert "2 requests have" in message and receipt(loaded, 1)["ledger_file"][-49:] in message
    unknown = loaded.cli("forget", "--receipt", "T-8", check=False)
    assert unknown.returncode == 2 and "No request has" in unknown.stderr
    assert json.loads(loaded.cli("forget", "--receipt", 2, "--json").stdout) == receipt(loaded, 2)


@pytest.mark.slow
def test_the_preview_of_a_short_list_shows_each_users_latest_name_and_count(loaded):
    august = datetime(2020, 8, 20)
    old = [tweet(n, at=august, user_id=user, user_name="old") for n, user in enumerate((USER, 27))]
    deliver(loaded, "sbg", august, old)
    deliver(loaded, "sbg", hour(1), [tweet(9, user_id=USER, user_name="new name")])
    loaded.call("CALL run_range()")
    loaded.call("CALL refresh_metrics()")
    loaded.call("CALL retire_month('2020-08-01')")
    (listed := loaded.folder / "users").write_text(f"{USER}\n27\n8\n")

    shown = loaded.cli("forget", "--users", listed, "--dry-run").stdout

    assert shown.splitlines()[1:4] == [
        "  user 8: no name known, 0 tweets",
        "  user 27: 'old', 1 tweet",
        f"  user {USER}: 'new name', 3 tweets",
    ]
    many = [str(number) for number in range(1, 22)]
    assert loaded.value("SELECT users FROM preview_forget(NULL, %s)", many) is None
    forget_users(loaded, USER)
    assert "new name" not in str(loaded.rows("TABLE _requests_to_forget"))


@pytest.mark.slow
def test_an_operator_forgets_and_reads_the_receipt_and_a_reader_does_neither(loaded, new_role):
    (listed := loaded.folder / "users").write_text(f"{USER}\n")
    operator, reader = (
        loaded.server.dsn(loaded.name, new_role(f"geotweets_{each}"))
        for each in ("operator", "reader")
    )

    done = geotweets("--dsn", operator, "forget", "--users", listed, "--reference", "T", "--yes")
    again = geotweets("--dsn", operator, "forget", "--receipt", "T")
    refused = geotweets("--dsn", reader, "forget", "--receipt", "T", check=False)

    assert "rows erased        1" in done.stdout
    assert again.stdout.split("Beyond reach")[0] == done.stdout.split("Beyond reach")[0]
    assert refused.returncode == 3 and "geotweets_operator" in refused.stderr
