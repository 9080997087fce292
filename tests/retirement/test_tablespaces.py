"""Partitions follow the tablespace of final_db, and the runbook's way to move a month works."""

import re
from datetime import datetime

import pytest

from support.archive import CHECKOUT, administer
from support.deliveries import deliver, tweet
from support.outcomes import assert_as_if_freshly_loaded, failure
from support.retirement import RESTORE, RETIRE
from support.servers import give_to_server

JUNE = datetime(2021, 6, 1)
FILES_OF_A_MONTH = ["", "_by_position", "_by_time", "_by_user", "_pkey", "_tweet_date_idx"]


@pytest.fixture
def disk(loaded, server, folder):
    """A folder for the tablespace `slow`."""
    give_to_server(server, folder)
    yield folder
    loaded.call("DROP SCHEMA geotweets CASCADE")
    administer(server, "DROP TABLESPACE IF EXISTS slow")


def on_the_slow_disk(archive):
    return archive.value("""
        SELECT ARRAY(
            SELECT relname::text FROM pg_class JOIN pg_tablespace AS t ON t.oid = reltablespace
            WHERE spcname = 'slow' AND relkind IN ('r', 'i') AND relname ^@ 'final_db' ORDER BY 1
        )
    """)


@pytest.mark.one_server("Citus refuses SET TABLESPACE")
def test_new_partitions_and_all_their_indexes_follow_final_db(loaded, disk):
    loaded.call("CREATE TABLESPACE slow LOCATION %s", str(disk))
    loaded.call("ALTER TABLE final_db SET TABLESPACE slow")
    deliver(loaded, "sbg", JUNE, [tweet(1, at=JUNE)])
    grant = failure(loaded, "CALL run_range()").partition("As a superuser: ")[2].rstrip(".")
    loaded.call(grant)
    loaded.call("CALL run_range()")
    loaded.call("CALL index_months()")
    assert on_the_slow_disk(loaded) == [f"final_db_2021_06{end}" for end in FILES_OF_A_MONTH]

    loaded.call(RETIRE)
    loaded.call("ALTER TABLE final_db SET TABLESPACE pg_default; SET default_tablespace = slow")
    loaded.call(RESTORE)
    assert not any("2020_09" in name for name in on_the_slow_disk(loaded))


@pytest.mark.one_server("a cluster has steps of its own, tested in tests/cluster")
def test_the_manuals_example_moves_a_month_with_its_indexes(loaded, disk):
    loaded.call("CALL index_months()")
    page = (CHECKOUT / "docs/disk.md").read_text()
    [example] = re.findall(r"```sql\n(CREATE TABLESPACE.*?)```", page, re.DOTALL)
    script = loaded.folder / "move.sql"
    script.write_text(example.replace("/mnt/slow/postgres", str(disk)))
    assert loaded.psql(rf"\i {script}").stderr == ""

    assert on_the_slow_disk(loaded) == [f"final_db_2020_09{end}" for end in FILES_OF_A_MONTH]
    assert_as_if_freshly_loaded(loaded)
