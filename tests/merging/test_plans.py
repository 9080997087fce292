"""An hour must cost the same in an archive of any length, and no more than its rows need."""

from datetime import datetime

import pytest

from support.deliveries import DAY, deliver, hour, tweet, tweets
from support.retirement import LAST_SECOND, OCTOBER
from support.servers import require

OTHER_MONTHS = [datetime(2020, 7, 15), datetime(2020, 11, 15)]
SCANNED = """
    SELECT relname FROM pg_stat_xact_user_tables
    WHERE relname LIKE 'final\\_db\\_%' AND seq_scan + idx_scan + n_tup_ins > 0
"""


@pytest.mark.parametrize("count", [3, 300], ids=["by_id", "by_range"])
@pytest.mark.one_server("the coordinator has no statistics of the workers' scans")
def test_promoting_an_hour_touches_no_unrelated_partition(archive, count):
    for at in OTHER_MONTHS:
        deliver(archive, "sbg", at, [tweet(1, at=at)])
    deliver(archive, "cga", hour(1), tweets(range(count), "a rival"))
    archive.call("CALL run_range()")
    cursor = archive.connect().cursor()
    cursor.execute("BEGIN")

    # A new hour, then changes, then removals with and without a successor.
    for numbers, text in [(range(2 * count), "new"), (range(2 * count), "changed"), ([], "")]:
        deliver(archive, "sbg", hour(0), tweets(numbers, text))
        cursor.execute("CALL promote_hour(%s, p_reprocess => TRUE)", [DAY])

    cursor.execute(SCANNED)
    assert cursor.fetchall() == [("final_db_2020_09",)]


@pytest.mark.parametrize("count", [3, 300], ids=["by_id", "by_range"])
def test_stored_rows_are_compared_in_one_pass(archive, count):
    require((archive.server.bin_dir.parent / "lib/auto_explain.so").exists(), "auto_explain")
    records = [*tweets(range(count), at=LAST_SECOND), *tweets(range(count), at=OCTOBER)]
    deliver(archive, "sbg", OCTOBER, records)
    archive.call("CALL run_range()")
    archive.call("""
        LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0;
        SET auto_explain.log_nested_statements = on; SET auto_explain.log_level = notice;
        SET citus.explain_distributed_queries = off
    """)

    notices = archive.call("CALL promote_hour(%s, p_reprocess => TRUE)", OCTOBER)

    plans = [notice for notice in notices if "IS DISTINCT FROM ROW(f.*)" in notice]
    assert plans and all("Merge Cond" in plan and "Nested Loop" not in plan for plan in plans)
