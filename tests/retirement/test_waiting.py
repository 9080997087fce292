"""Whatever must lock all of final_db lets others by, names whom it waits for, and gives up."""

import pytest

from support.deliveries import deliver, hour, tweet
from support.interference import Call
from support.outcomes import RUN_DAY, failure, lasting
from support.retirement import RESTORE, RETIRE, has_september, missing

WRITING = "DELETE FROM final_db WHERE message_id = 1"


def idle_after(archive, statement):
    cursor = archive.connect().cursor()
    cursor.execute(f"BEGIN; {statement}")
    return cursor, f"is in use by process {cursor.connection.get_backend_pid()} (postgres)"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fixture", "statement", "obstacle"),
    [
        ("loaded", RETIRE, "SELECT count(*) FROM final_db"),
        ("loaded", RETIRE, "SELECT count(*) FROM final_db_2020_09"),
        ("retired", RESTORE, WRITING),
        ("loaded", "CALL refresh_metrics()", WRITING),
    ],
)
def test_behind_an_idle_transaction(request, fixture, statement, obstacle):
    archive = request.getfixturevalue(fixture)
    before = lasting(archive), missing(archive)
    idle, named = idle_after(archive, obstacle)

    archive.call("SET lock_timeout = '500ms'")
    message = failure(archive, statement)
    assert message.startswith("gave up waiting") and named in message
    assert (lasting(archive), missing(archive)) == before

    archive.call("RESET lock_timeout")
    call = Call(archive, statement).wait_until_blocked()
    archive.call(WRITING)  # It gets its turn, although the transaction stays.
    call.wait_until_blocked()
    idle.execute("COMMIT")
    assert call.error() is None
    assert sum(named in notice for notice in call.connection.notices) == 1


@pytest.fixture
def withdrawn(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(0), [])
    return archive


def test_a_reprocess_leaves_an_empty_partition_and_waits_for_no_reader(withdrawn):
    idle_after(withdrawn, "SELECT count(*) FROM final_db")
    withdrawn.call("SET lock_timeout = '1s'")
    withdrawn.call("CALL reprocess('2020-09-11')")
    assert has_september(withdrawn)
    assert (withdrawn.rows("TABLE final_db"), missing(withdrawn)) == ([], {})


@pytest.mark.one_server("Citus would repeat the publication on its workers")
def test_a_published_month_is_not_retired(withdrawn):
    for tables in [
        "ALL TABLES",
        "ALL TABLES WITH (publish_via_partition_root)",
        "TABLES IN SCHEMA geotweets",
        "TABLE final_db",
        "TABLE final_db WITH (publish_via_partition_root)",
        "TABLE final_db_2020_09",
    ]:
        withdrawn.call(f"CREATE PUBLICATION ours FOR {tables}")
        assert "published for logical replication, by ours" in failure(withdrawn, RETIRE)
        withdrawn.call("DROP PUBLICATION ours")

    withdrawn.call("CREATE PUBLICATION other FOR TABLE hourly_counts")
    withdrawn.call("CALL reprocess('2020-09-11')")
    withdrawn.call(RETIRE)
    assert not has_september(withdrawn)
