"""A cluster upgrades as one server does, and its workers follow."""

import shutil

import pytest

from geotweets.database import Database
from geotweets.errors import GeotweetsError
from geotweets.installer import InstallOptions, install, scripts
from support.cluster import on_node
from support.released import SITE_VIEWS, contents, restore, site_views
from upgrade import test_busy_archive as busy

test_everything_is_still_there = busy.test_everything_is_still_there
test_work_goes_on_where_it_was = busy.test_work_goes_on_where_it_was

# The routines, and the site's views with the calls that they make.
COPIES = """
    SET search_path = geotweets;
    SELECT concat(
        pg_get_functiondef(oid), proowner::regrole, ARRAY(SELECT unnest(proacl)::text ORDER BY 1)
    )
    FROM pg_proc WHERE pronamespace = 'geotweets'::regnamespace
    UNION ALL
    SELECT concat(
        relname, relowner::regrole, reloptions,
        -- A worker names only the columns that a function had when the view was made.
        replace(pg_get_viewdef(oid), 'hashtags, written_at)', 'hashtags)')
    )
    FROM pg_class
    WHERE relname IN ('tweets', 'found', 'of_a_day', 'recent')
"""


@pytest.fixture
def stored(uninstalled):
    return restore(uninstalled, "6d26181-busy_cluster")


def assert_workers_agree(archive, cluster):
    ours, *theirs = (set(on_node(node, archive.name, COPIES)) for node in cluster.nodes)
    assert theirs[0] == theirs[1] <= ours
    assert {each for each in ours if " PARALLEL SAFE" in each[0]} <= theirs[0]


def test_the_workers_get_the_new_routines_and_the_sites_views_follow(
    stored, cluster, tmp_path, monkeypatch
):
    def release():
        with Database(stored.dsn) as db:
            install(db, InstallOptions())

    before, views = contents(stored, SITE_VIEWS), site_views(stored)
    release()
    assert_workers_agree(stored, cluster)

    # Citus refuses to send `tweets` while this is there, so an install must not try without need.
    stored.call("CREATE MATERIALIZED VIEW public.kept AS SELECT * FROM tweets_between(NULL, NULL)")
    release()

    shutil.copytree(scripts.SQL_DIR, tmp_path / "sql")
    monkeypatch.setattr(scripts, "SQL_DIR", tmp_path / "sql")
    for path in scripts.SQL_DIR.rglob("*.sql"):
        path.write_text(path.read_text().replace("p_from", "p_since").replace("p_time", "p_when"))
    with pytest.raises(GeotweetsError, match=r"view public\.kept depends on function tweets_betw"):
        release()
    assert_workers_agree(stored, cluster)

    stored.call("DROP MATERIALIZED VIEW public.kept")
    release()
    assert_workers_agree(stored, cluster)
    assert (contents(stored, SITE_VIEWS), site_views(stored)) == (before, views)
