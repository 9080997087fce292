"""An hour must cost the same in an archive of any length, so it leaves other months alone."""

from datetime import datetime

import pytest

from support.deliveries import DAY, deliver, hour, tweet, tweets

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
