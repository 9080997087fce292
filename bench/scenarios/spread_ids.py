"""Merging one file again whose tweets lie years apart, against one whose tweets lie close."""

from collections.abc import Iterator
from datetime import UTC, timedelta

from ..results import Result, require
from ..rig import DAY, FIRST_HOUR, RUN_DAY, Rig

SPANS = {"within an hour": timedelta(hours=1), "over five years": timedelta(days=5 * 365)}
ID_EPOCH_MS = 1288834974657


def spread_ids(rig: Rig) -> Iterator[Result]:
    tweets = rig.scaled(20_000)
    for name, span in SPANS.items():
        yield Result(
            f"Reprocessing {tweets:,} ids {name}", f"{_reprocess(rig, tweets, span):.2f} s"
        )


def _reprocess(rig: Rig, tweets: int, span: timedelta) -> float:
    last = FIRST_HOUR.replace(tzinfo=UTC)
    times = [int((last - span * n / tweets).timestamp() * 1000) for n in range(tweets)]
    lines = [f"{at - ID_EPOCH_MS << 22},{at},hello,7\n" for at in times]
    with rig.folder() as data_dir:
        for feed in ("cga", "sbg"):
            (data_dir / feed).mkdir()
        file = data_dir / f"sbg/{FIRST_HOUR:%Y_%m_%d_%H}.csv"
        file.write_text("message_id,date,text,user_id\n" + "".join(lines))
        with rig.installed(data_dir) as database:
            database.execute(RUN_DAY)
            require(database.value("SELECT count(*) FROM final_db") == tweets, "Tweets are lost.")
            again = f"CALL reprocess('{DAY}')"
            return rig.medians({"again": lambda: database.seconds_for(again)})[0]
