"""Import and metrics where the hours are many and small, or the users few and busy."""

from collections.abc import Iterator

from ..results import Result, require
from ..rig import Rig

# In no order and without an index, which is the hardest table to import.
OLD_TABLE = """
CREATE TABLE public.final_db (LIKE geotweets.final_db);
INSERT INTO public.final_db (message_id, tweet_date, tweet_text, tweet_lang, place, user_id)
SELECT first_id_at(at) + n, as_epoch(at), md5(n::text), 'en', n %% 500, n %% %(users)s
FROM generate_series(1, %(tweets)s) AS n, LATERAL (
    SELECT timestamp '2011-01-01' + n %% %(hours)s * %(step)s::interval
        + n / %(hours)s %% 3600 * interval '1 s'
) AS t (at)
ORDER BY 3
"""


def odd_archives(rig: Rig) -> Iterator[Result]:
    tweets, small_hours = rig.scaled(1_000_000), rig.scaled(10_000)
    shapes = {
        f"{small_hours:,} small hours, 10 hours apart": (small_hours, "10 hours", tweets // 10),
        "4 hours by 10 users": (4, "1 hour", 10),
    }
    for shape, (hours, step, users) in shapes.items():
        with rig.installed(rig.data_dir(rig.sample(hours=1, rows=100))) as database:
            database.execute(OLD_TABLE, tweets=tweets, hours=hours, step=step, users=users)
            calls = ["import_table()", "refresh_metrics()", "refresh_metrics(p_recount => TRUE)"]
            for call in calls:
                seconds = database.seconds_for(f"CALL {call}")
                yield Result(f"{tweets:,} tweets in {shape}: `CALL {call}`", f"{seconds:.2f} s")
            counted = database.value("SELECT sum(tweets) FROM users")
            require(counted == tweets, f"users counts {counted} of {tweets} tweets.")
