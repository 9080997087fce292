"""The reference gives the cases' results, and the pipeline gives the reference's."""

import json
from dataclasses import replace
from datetime import datetime

import pytest

import reference
from geotweets.sample import Sample, write_sample
from support.archive import CASES

PRODUCERS_CASES = [case for case in sorted(CASES.iterdir()) if case.name != "saved-by-hand"]
DAY = Sample(salzburg_rows=400, cga_rows=120)
# Seven hours of Salzburg, so that CGA's files stay within the day when shifted.
MIDDAY = replace(DAY, start=datetime(2020, 9, 11, 8), hours=7)
SAMPLES = {
    "whole day": DAY,
    "CGA five hours early": replace(MIDDAY, cga_shift_hours=-5),
    "CGA five hours late": replace(MIDDAY, cga_shift_hours=5),
    "many blocks, some records torn": Sample(
        hours=1, salzburg_rows=30_000, bare_cr_share=0.1, newline_share=0.1, torn_share=0.005
    ),
}
RUN_DAY = "CALL run_day('2020-09-11')"


@pytest.mark.parametrize("case", PRODUCERS_CASES, ids=lambda case: case.name)
def test_the_reference_gives_the_result_of_each_case(case):
    stated = json.loads((case / "expected.json").read_bytes())
    expected = reference.expected_from(case)
    assert stated["final_db"] == [
        {column: value for column, value in row.items() if value is not None}
        for row in expected.final_db
    ]
    assert stated["rejected"] == expected.rejected
    assert stated["failed_hours"] == [f"{hour:%Y-%m-%d %H}" for hour in expected.failed_hours]


@pytest.mark.slow
@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_run_day_gives_the_rows_and_exports_of_the_reference(archive, sample):
    write_sample(archive.data, sample)
    expected = reference.expected_from(archive.data)

    archive.psql(RUN_DAY)

    rows = archive.rows("SELECT * FROM final_db ORDER BY message_id")
    assert rows == [tuple(row.values()) for row in expected.final_db]
    assert {
        path.name: path.read_bytes() for path in archive.output.glob("[!.]*")
    } == expected.exports
    assert archive.value("SELECT count(*) FROM rejects") == expected.rejected


def test_a_second_call_changes_nothing(archive):
    def snapshot():
        return (
            archive.rows("SELECT xmin::text, * FROM final_db ORDER BY message_id"),
            archive.rows("SELECT * FROM hour_status ORDER BY hour"),
            archive.rows("SELECT * FROM file_log ORDER BY path"),
            {path: path.stat().st_mtime_ns for path in archive.output.glob("[!.]*")},
        )

    write_sample(archive.data, MIDDAY)
    archive.psql(RUN_DAY)
    before = snapshot()

    archive.psql(RUN_DAY)

    assert all(before)
    assert snapshot() == before
