"""A user's tweets are found in the exports, whatever was done to final_db by hand."""

import pytest

from support.deliveries import deliver, hour, tweet, tweet_id
from support.forgetting import (
    assert_settled,
    exports_with,
    forget,
    forget_users,
    readable_with,
    reads_files,
)
from support.outcomes import RUN_DAY, texts

pytestmark = pytest.mark.one_server("Citus allows no triggers")

MONTH = "final_db_2020_09"
DELETE = "DELETE FROM final_db WHERE user_id = '7'"
DELETE_IN_MONTH = DELETE.replace("final_db", MONTH)
DETACH = f"ALTER TABLE final_db DETACH PARTITION {MONTH}"
ATTACH = f"""
    ALTER TABLE final_db ATTACH PARTITION {MONTH}
    FOR VALUES FROM (first_id_at('2020-09-01')) TO (first_id_at('2020-10-01'))
"""
KEEP_OTHERS = "CREATE TEMP TABLE others AS SELECT * FROM final_db WHERE user_id <> '7'"
PUT_BACK = "INSERT INTO final_db TABLE others"
DISABLE = f"ALTER TABLE {MONTH} DISABLE TRIGGER USER"
SWAP = [KEEP_OTHERS, f"DROP TABLE {MONTH}", f"CREATE TABLE geotweets.{MONTH} (LIKE final_db)"]
SWAP += [f"ALTER TABLE {MONTH} OWNER TO geotweets_owner", ATTACH, PUT_BACK]
ACCOUNTS = """
    CREATE TABLE public.accounts AS SELECT DISTINCT user_id FROM final_db;
    ALTER TABLE public.accounts ADD PRIMARY KEY (user_id);
    ALTER TABLE final_db ADD FOREIGN KEY (user_id) REFERENCES public.accounts ON DELETE
"""
CLOSE_ACCOUNT = DELETE.replace("final_db", "public.accounts")


@pytest.fixture
def loaded(archive):
    secret = tweet(1, "secret", user_id=7, user_name="secret", place="secret")
    deliver(archive, "sbg", hour(0), [secret, tweet(2, "stays")])
    deliver(archive, "sbg", hour(1), [tweet(3, "stays", hour(1))])
    archive.call(RUN_DAY)
    return archive


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([DELETE], id="deleted"),
        pytest.param([DELETE_IN_MONTH], id="deleted from the partition"),
        pytest.param(["SET ROLE geotweets_owner", DELETE, "RESET ROLE"], id="deleted as the owner"),
        pytest.param(["UPDATE final_db SET user_id = NULL WHERE user_id = '7'"], id="anonymized"),
        pytest.param([ACCOUNTS + "CASCADE", CLOSE_ACCOUNT], id="deleted by a foreign key"),
        pytest.param([ACCOUNTS + "SET NULL", CLOSE_ACCOUNT], id="anonymized by a foreign key"),
        pytest.param([DETACH, DELETE_IN_MONTH, ATTACH], id="deleted while detached"),
        pytest.param([KEEP_OTHERS, "TRUNCATE final_db", PUT_BACK], id="truncated and refilled"),
        pytest.param([DISABLE, DELETE], id="triggers disabled"),
        pytest.param([DISABLE, DELETE, DETACH], id="triggers disabled, and detached"),
        pytest.param(SWAP, id="partition replaced"),
    ],
)
def test_the_export_loses_the_tweet(loaded, steps):
    for step in steps:
        loaded.call(step)

    forget_users(loaded, 7)

    if steps[-1] == DETACH:
        loaded.call(ATTACH)
    assert exports_with(loaded, "secret") == []
    assert len(exports_with(loaded, "stays")) == 2
    assert_settled(loaded)


@pytest.mark.slow
def test_any_role_leaves_a_note_that_only_a_search_for_that_user_follows(loaded, new_role):
    role = new_role("geotweets_reader")
    loaded.call(f"GRANT DELETE, UPDATE ON final_db TO {role}")
    cursor = loaded.connect(role).cursor()
    cursor.execute(f"UPDATE final_db SET user_id = user_id; {DELETE}")
    assert cursor.rowcount == 1
    assert loaded.rows("TABLE _disputed_authors") == [("7", tweet_id(1))]

    assert not reads_files(forget_users(loaded, 8))
    (loaded.data / "sbg").rename(loaded.folder / "away")
    forget_users(loaded, 7)

    assert exports_with(loaded, "secret") == loaded.rows("TABLE _disputed_authors") == []


def test_the_pipelines_own_deletes_leave_no_note(loaded):
    deliver(loaded, "sbg", hour(0), [tweet(2)])

    loaded.call("CALL reprocess_hour(%s)", hour(0))

    assert 1 not in texts(loaded) and loaded.rows("TABLE _disputed_authors") == []


@pytest.mark.slow
def test_what_was_deleted_while_uninstalled_costs_one_reading(loaded):
    loaded.disconnect()
    loaded.cli("uninstall", "--yes")
    loaded.call(DELETE)
    loaded.cli("install")

    assert reads_files(forget_users(loaded, 8))
    with loaded.connect() as writer:
        writer.cursor().execute("LOCK TABLE final_db IN ROW EXCLUSIVE MODE")
        loaded.cli("install")  # It does not wait for a partition that has its triggers.
    assert not reads_files(forget_users(loaded, 9))
    forget_users(loaded, 7)

    assert exports_with(loaded, "secret") == []


def test_the_metrics_and_statistics_lose_a_tweet_whose_row_is_gone(loaded):
    for step in ["CALL refresh_metrics()", "ANALYZE", DELETE]:
        loaded.call(step)
    loaded.call("UPDATE final_db SET tweet_date = 9e18 WHERE message_id = %s", tweet_id(2))

    forget(loaded, 1, 2)

    assert readable_with(loaded, "secret") == []
    assert (
        loaded.rows(
            "SELECT FROM pg_stats AS s WHERE s::text LIKE '%secret%' AND schemaname = 'geotweets'"
        )
        == []
    )
