"""Nothing brings a forgotten tweet back, and no hour is held for one."""

import pytest

from support.deliveries import deliver, hour, tweet, tweet_id, tweets
from support.forgetting import (
    assert_settled,
    counts,
    exports_with,
    forget,
    forget_users,
    forgetting_alerts,
)
from support.interference import Call, halted_at_opening, halted_before_logging
from support.jobs import advance, open_job
from support.outcomes import RUN_DAY, exports, failure, lasting, states, texts

USER = 7001
FORGET_1 = f"CALL forget_tweets('{{{tweet_id(1)}}}')"


def test_they_stay_away_through_redelivery_reprocess_and_export(archive):
    forget(archive, 1)
    forget_users(archive, USER)
    records = [tweet(1, "secret"), tweet(2, "secret", user_id=USER), tweet(3), tweet(3)]
    deliver(archive, "sbg", hour(0), records)

    archive.call("CALL export_hour(%s)", hour(0))
    assert exports_with(archive, "secret") == []
    [notice] = archive.call(RUN_DAY)
    assert "4 read = 1 kept + 1 duplicate + 0 rejected + 2 forgotten; 1 added" in notice
    deliver(archive, "sbg", hour(0), [*records, tweet(4, "secret", user_id=USER)])
    archive.call(RUN_DAY)
    archive.call("CALL reprocess('2020-09-11')")

    assert texts(archive).keys() == {3}
    assert exports_with(archive, "secret") == []
    assert archive.rows("SELECT read, forgotten FROM hour_status") == [(5, 3)]
    assert_settled(archive)


@pytest.mark.slow
def test_a_file_may_lose_its_forgotten_tweets_or_have_no_others(archive):
    deliver(archive, "sbg", hour(0), tweets([1, 2]))
    deliver(archive, "sbg", hour(1), tweets([1]))
    archive.call(RUN_DAY)
    archive.call("SELECT _ask_to_forget(%s, NULL)", [tweet_id(1)])  # As if the call ended here.
    deliver(archive, "sbg", hour(0), tweets([2]))
    deliver(archive, "cga", hour(2), tweets([1]))

    archive.call(RUN_DAY)

    assert states(archive) == {0: "done", 1: "done", 2: "done"}
    assert exports_with(archive, tweet_id(1)) == []
    assert_settled(archive)


@pytest.mark.slow
def test_one_copy_by_the_user_takes_the_others_in_any_order(open_archive):
    def outcome(*steps):
        with open_archive() as archive:
            for step in steps:
                if step == "forget":
                    forget_users(archive, USER)
                    continue
                feed, user_id = [("sbg", None), ("cga", USER)][step]
                deliver(archive, feed, hour(step), [tweet(1, user_id=user_id), tweet(2 + step)])
                archive.call(RUN_DAY)
            assert_settled(archive)
            return texts(archive), counts(archive), exports(archive)

    first = outcome(0, 1, "forget")

    assert first[0].keys() == {2, 3}
    assert outcome("forget", 0, 1) == outcome("forget", 1, 0) == outcome(0, "forget", 1) == first


@pytest.mark.slow
def test_a_copy_that_loads_beside_the_telling_one_goes_too(archive):
    forget_users(archive, USER)
    far = tweet(9, at=hour(5))
    deliver(archive, "sbg", hour(0), [tweet(1, "secret", user_id=None), far])
    deliver(archive, "cga", hour(1), [tweet(1, "secret", user_id=USER)])

    with halted_before_logging(archive, hour(0)):
        first = Call(archive, f"CALL promote_hour('{hour(0)}')").wait_until_blocked()
        second = Call(archive, f"CALL reprocess_hour('{hour(1)}')").wait_until_blocked()

    assert first.error() is second.error() is None
    assert exports_with(archive, "secret") == []
    assert list(texts(archive).values()) == ["hello"]
    assert_settled(archive)


@pytest.mark.slow
def test_forgetting_waits_for_an_hour_that_is_being_written(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "secret"), tweet(2)])

    with halted_before_logging(archive, hour(0)):
        loader = Call(archive, RUN_DAY).wait_until_blocked()
        eraser = Call(archive, FORGET_1).wait_until_blocked()

    assert loader.error() is eraser.error() is None
    assert texts(archive).keys() == {2}
    assert exports_with(archive, "secret") == []
    assert_settled(archive)


def test_an_hour_that_was_read_before_the_call_drops_them(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "secret"), tweet(2)])
    later = deliver(archive, "sbg", hour(1), [tweet(3)])

    with halted_at_opening(later) as wait_for_feeder:
        loader = Call(archive, RUN_DAY)
        wait_for_feeder()
        forget(archive, 1)

    assert loader.error() is None
    assert texts(archive).keys() == {2, 3}
    assert exports_with(archive, "secret") == []


def test_an_old_snapshot_cannot_export_them(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    cursor = archive.connect().cursor()
    cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    forget(archive, 1)

    with pytest.raises(Exception, match="READ COMMITTED"):
        cursor.execute("CALL export_hour(%s)", [hour(0)])


@pytest.mark.slow
def test_status_shows_an_interrupted_call_and_the_next_run_ends_it(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "secret"), tweet(2)])
    archive.call(RUN_DAY)
    holder = archive.connect()
    holder.cursor().execute("BEGIN; SELECT _lock_hour(%s)", [hour(0)])
    eraser = Call(archive, FORGET_1).wait_until_blocked()
    archive.call("SELECT pg_terminate_backend(%s)", eraser.pid)
    holder.close()

    assert eraser.error()
    [alert] = forgetting_alerts(archive)
    assert "exports to filter: 1" in alert
    assert archive.rows("SELECT state FROM history WHERE action = 'forget'") == [("started",)]

    archive.call("CALL run_day('2021-01-01')")

    assert exports_with(archive, "secret") == []
    assert_settled(archive)


@pytest.mark.slow
def test_stages_called_by_hand_cannot_close_a_request_early(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "secret", user_id=USER), tweet(2)])
    archive.call(RUN_DAY)
    archive.call("SELECT _ask_to_forget(NULL, %s)", [str(USER)])
    cursor = archive.connect().cursor()

    advance(cursor, open_job(cursor, "forget"), "_close_requests", with_tasks=False)

    assert forgetting_alerts(archive)
    archive.call(RUN_DAY)
    assert (texts(archive).keys(), exports_with(archive, "secret")) == ({2}, [])
    assert_settled(archive)


@pytest.mark.slow
def test_merge_hour_leaves_a_stored_tweet_whose_new_copy_names_a_forgotten_user(archive):
    forget_users(archive, USER)
    deliver(archive, "sbg", hour(0), [tweet(1, user_id=None), tweet(2)])
    archive.call(RUN_DAY)
    deliver(archive, "cga", hour(0), [tweet(1, user_id=USER)])
    before = lasting(archive)

    archive.call("CALL merge_hour(%s)", hour(0))

    assert archive.rows("SELECT message_id FROM merged_table") == [(tweet_id(2),)]
    assert (lasting(archive), archive.rows("TABLE _forgotten_tweets")) == (before, [])
    archive.call("CALL export_hour(%s)", hour(0))
    assert texts(archive).keys() == {1, 2}
    archive.call("CALL promote_hour(%s)", hour(0))
    assert texts(archive).keys() == {2}


@pytest.mark.slow
def test_an_unfinished_erasure_does_not_hide_a_failed_hour(archive):
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2)])
    archive.call(RUN_DAY)
    (archive.output / "2020_09_11_00.csv").write_bytes(b'"cut')
    (archive.data / "sbg/2020_9_11_01.csv.gz").write_bytes(b"no gzip")
    archive.call("SELECT _ask_to_forget(%s, NULL)", [tweet_id(1)])

    message = failure(archive, RUN_DAY)

    assert message.startswith("1 hour is unfinished") and "forgetting is unfinished" in message


def test_a_call_that_takes_over_does_not_search_final_db_again(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "secret", user_id=USER), tweet(2)])
    archive.call(RUN_DAY)
    archive.call("SELECT _ask_to_forget(NULL, %s)", [str(USER)])
    cursor = archive.connect().cursor()
    advance(cursor, open_job(cursor, "forget"), "_queue_erasing")

    assert "searched final_db" not in str(forget(archive))
    assert (texts(archive).keys(), exports_with(archive, "secret")) == ({2}, [])


@pytest.mark.slow
def test_a_damaged_export_is_named_and_keeps_the_call_from_success(archive):
    archive.call("UPDATE settings SET export_format = 'csv.gz'")
    for number in range(2):
        deliver(archive, "sbg", hour(number), [tweet(1, "secret"), tweet(2)])
    archive.call(RUN_DAY)
    damaged = archive.output / "2020_09_11_00.csv.gz"
    damaged.write_bytes(damaged.read_bytes()[:-9])

    assert f"{damaged}: it is damaged" in failure(archive, FORGET_1)
    assert forgetting_alerts(archive)
    damaged.unlink()
    assert exports_with(archive, "secret") == []

    forget(archive)
    assert forgetting_alerts(archive) == []


def test_an_unmounted_output_folder_is_no_success(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "secret"), tweet(2)])
    archive.call(RUN_DAY)
    disk = archive.output.rename(archive.folder / "disk")
    archive.output.mkdir()

    assert "Mount its disk" in failure(archive, FORGET_1)

    disk.replace(archive.output)
    forget(archive, 1)
    assert exports_with(archive, "secret") == []


@pytest.mark.slow
def test_imported_tweets_go_and_are_not_imported_again(archive):
    deliver(archive, "sbg", hour(0), tweets([1, 2, 3, 4]))
    archive.call(RUN_DAY)
    archive.call("CREATE TABLE public.old AS TABLE final_db")
    archive.call(
        "UPDATE public.old SET tweet_text = 'old', user_id = %s WHERE message_id = %s",
        f"{USER}.0",
        tweet_id(2),
    )
    archive.call("UPDATE public.old SET message_id = %s WHERE message_id = %s", *ids(5, 4))
    archive.call("CALL import_table('public.old')")

    forget(archive, 1, 5)
    assert "imported tables    public.old" in archive.cli("forget", "--receipt", 1).stdout
    forget_users(archive, USER)
    assert texts(archive).keys() == {3, 4}

    archive.call(
        "UPDATE public.old SET user_id = %s WHERE message_id = %s", f"{USER}.0", tweet_id(3)
    )
    archive.call("CALL import_table('public.old', p_batch_rows => 1)")

    assert texts(archive).keys() == {4}
    assert archive.value("SELECT count(*) FROM _displaced_imports") == 0
    assert_settled(archive)


def test_a_users_imported_tweets_go_from_a_detached_month(archive):
    archive.call("CREATE TABLE public.old (LIKE final_db)")
    for number, user_id in [(1, USER), (2, 42)]:
        row = "INSERT INTO public.old (message_id, user_id) VALUES (%s, %s)"
        archive.call(row, tweet_id(number), user_id)
    archive.call("UPDATE public.old SET tweet_date = as_epoch(%s)", hour(0))
    archive.call("CALL import_table('public.old')")
    archive.call("ALTER TABLE final_db DETACH PARTITION final_db_2020_09")
    assert archive.value("SELECT tweets FROM preview_forget(NULL, %s)", [str(USER)]) == 1

    forget_users(archive, USER)

    assert archive.rows("SELECT user_id FROM final_db_2020_09") == [("42",)]


def ids(*numbers):
    return [tweet_id(number) for number in numbers]


def test_the_sieve_lets_no_listed_user_through(archive):
    forget_users(archive, *range(1, 4001, 2))
    deliver(archive, "sbg", hour(0), [tweet(n, user_id=n) for n in range(1, 4001)])

    archive.call(RUN_DAY)

    assert texts(archive).keys() == set(range(2, 4001, 2))
