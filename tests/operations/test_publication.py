"""A site may publish every table for logical replication."""

import pytest

from support.deliveries import deliver, hour, tweets
from support.forgetting import forget, forget_users
from support.outcomes import RUN_DAY, texts

WITHOUT_IDENTITY = """
    SELECT relname FROM pg_class AS c
    WHERE relnamespace = 'geotweets'::regnamespace AND relkind = 'r' AND relpersistence = 'p'
        AND relreplident <> 'f'
        AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)
"""


def test_every_table_has_a_replica_identity(archive):
    assert archive.rows(WITHOUT_IDENTITY) == []


@pytest.mark.one_server("Citus would repeat the publication on its workers")
def test_all_work_goes_on_under_a_publication_of_all_tables(archive):
    archive.call("CREATE PUBLICATION everything FOR ALL TABLES")
    deliver(archive, "sbg", hour(0), tweets([1, 2, 3]))
    archive.cli("install")
    archive.call(RUN_DAY)
    archive.call("CALL refresh_metrics()")
    archive.call("DROP TABLE final_db_2020_09")
    archive.call("CALL restore_month('2020-09-01')")
    deliver(archive, "sbg", hour(0), tweets([1, 2]))
    archive.call("CALL reprocess('2020-09-11')")
    forget(archive, 1)
    forget_users(archive, 7)

    assert texts(archive).keys() == {2}
    assert archive.value("SELECT sum(tweets) FROM hourly_counts") == 1
