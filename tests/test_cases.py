"""Small deliveries, each with its right result."""

import json

import pytest

from support.archive import CASES


@pytest.mark.parametrize("case", sorted(CASES.iterdir()), ids=lambda case: case.name)
def test_case_gives_its_expected_result(archive, case):
    expected = json.loads((case / "expected.json").read_text())
    archive.deliver_case(case.name)

    run = archive.psql("CALL run_range()", check=False)

    rows = archive.rows("SELECT jsonb_strip_nulls(to_jsonb(f)) FROM final_db f ORDER BY message_id")
    assert [row for (row,) in rows] == expected["final_db"], run.stderr
    rejected = archive.value("SELECT count(*) FROM rejects WHERE outcome = 'rejected'")
    assert rejected == expected["rejected"]
    failed = archive.rows(
        "SELECT to_char(hour, 'YYYY-MM-DD HH24') FROM hour_status WHERE state <> 'done'"
    )
    assert [hour for (hour,) in failed] == expected["failed_hours"]
    assert bool(run.returncode) == bool(failed)
    assert all(hour in run.stderr for (hour,) in failed)
