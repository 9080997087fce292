"""Import and metrics where the users are few and busy."""

from collections.abc import Iterator

from ..results import Result, require
from ..rig import Rig

# In no order and without an index, which is the hardest table to import.
OLD_TABLE = """
CREATE TABLE public.final_db (LIKE geotweets.final_db);
INSERT INTO public.final_db (message_id, tweet_date, tweet_text, tweet_lang, place, user_id)
SELECT first_id_at(at) + n, as_epoch(at), md5(n::text), 'en', n %% 500, n %% 10
FROM generate_series(1, %(tweets)s) AS n,
    LATERAL (SELECT timestamp '2011-01-01' + n %% 14400 * interval '1 s') AS t (at)
ORDER BY 3
"""


def busy_users(rig: Rig) -> Iterator[Result]:
    tweets = rig.scaled(1_000_000)
    with rig.installed(rig.data_dir(rig.sample(hours=1, rows=100))) as database:
        database.execute(OLD_TABLE, tweets=tweets)
        for call in ("import_table()", "refresh_metrics()", "refresh_metrics(p_recount => TRUE)"):
            seconds = database.seconds_for(f"CALL {call}")
            yield Result(f"{tweets:,} tweets by 10 users: `CALL {call}`", f"{seconds:.2f} s")
        counted = database.value("SELECT sum(tweets) FROM users")
        require(counted == tweets, f"users counts {counted} of {tweets} tweets.")
