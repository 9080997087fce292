"""An operator can call the steps of a run directly, and must gain nothing by it."""

import pytest
from psycopg2 import DatabaseError
from psycopg2.errors import InsufficientPrivilege, InvalidParameterValue

from support.deliveries import DAY, deliver, hour, tweet
from support.outcomes import exports, states


@pytest.fixture
def operator(archive, new_role):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    return archive.connect(new_role("geotweets_operator")).cursor()


@pytest.fixture
def audit(archive, operator):
    """The operator's own call, which has not looked whose the export folder is."""
    (archive.output / ".geotweets-owner").write_text("1 2 3 4 /elsewhere\nthe original\n")
    (archive.output / "2020_09_11_05.csv").write_text("the original's export")
    (archive.output / ".2020_09_11_00.draft").write_text("the original's draft")
    operator.execute("SELECT _start_audit(_day_span(%s, %s), FALSE, 1)", [DAY, DAY])
    return operator.fetchone()[0]


@pytest.mark.parametrize("routine", ["load_hour", "merge_hour", "promote_hour"])
def test_a_number_that_is_no_call_of_ones_own_is_refused(operator, routine):
    with pytest.raises(InsufficientPrivilege, match="call 2 has ended, or is not yours"):
        operator.execute(f"CALL {routine}(%s, p_call => 2)", [DAY])


@pytest.mark.parametrize(
    "step",
    [
        "_run_hour(%s, 1)",
        "_remove_extras(%s)",
        "_drop_emptied_partition(%s, '2000-01-01')",
        "_recount_task(%s, 1)",
        "_check_for_retirement(%s, 1)",
        "_drop_checked_month(%s, 1)",
    ],
)
def test_a_step_refuses_a_call_of_another_kind(archive, operator, audit, step):
    before = exports(archive)

    with pytest.raises(InvalidParameterValue, match="another kind"):
        operator.execute(f"SELECT {step}", [audit])

    assert (exports(archive), states(archive)) == (before, {})


def test_a_call_of_another_kind_opens_no_foreign_export_folder(archive, operator, audit):
    before = exports(archive)

    with pytest.raises(DatabaseError, match="belongs to another archive"):
        operator.execute("CALL promote_hour(%s, p_call => %s)", [DAY, audit])

    assert exports(archive) == before
