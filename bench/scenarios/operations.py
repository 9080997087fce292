"""What a DBA and a monitor ask of an archive of full length."""

from collections.abc import Iterator

from ..long_archive import long_archive
from ..results import Result, require, under
from ..rig import Rig

# One file in a hundred is thin, and as many have 100 rejects each.
INVENT_COUNTS = """
UPDATE _files SET (kept, rejected, read) = (
    SELECT kept, rejected, kept + rejected FROM (VALUES (
        CASE WHEN file_id % 101 = 0 THEN 3 ELSE 100000 + file_id % 5000 END,
        CASE WHEN file_id % 101 = 1 THEN 100 ELSE 0 END
    )) AS counts (kept, rejected)
);
INSERT INTO _bad_records
SELECT file_id, line, 'rejected', 'too few fields', '1 of 25', 'torn'
FROM _files, generate_series(1, rejected) AS line
"""


def operations(rig: Rig) -> Iterator[Result]:
    hours = rig.scaled(100_000)
    with long_archive(rig, hours, analyzed=False) as database:
        database.execute(INVENT_COUNTS)
        unanalyzed = database.seconds_for_command("status")
        database.execute("VACUUM ANALYZE")
        require(not database.value("SELECT count(*) FROM pending_hours()"), "Hours are pending.")
        runs = {
            "geotweets status": lambda: database.seconds_for_command("status"),
            "SELECT * FROM gaps": lambda: database.seconds_for("SELECT * FROM gaps"),
            "geotweets doctor": lambda: database.seconds_for_command("doctor"),
        }
        medians = rig.medians(runs)
    for name, seconds in zip(runs, medians, strict=True):
        yield under(f"{hours:,} hours in {2 * hours:,} files: `{name}`", seconds, 2)
    yield under("`geotweets status` before the logs are analyzed", unanalyzed, 2)
