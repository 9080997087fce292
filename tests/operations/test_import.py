"""Moving in from the table of an earlier archive."""

import json
from contextlib import closing

import psycopg2
import pytest

from support.deliveries import DAY, deliver, hour, tweet_id, tweets
from support.interference import Call


@pytest.fixture
def site(archive):
    archive.call("CREATE TABLE public.final_db (LIKE geotweets.final_db, PRIMARY KEY (message_id))")
    archive.call(
        "INSERT INTO public.final_db (message_id, tweet_date, tweet_text) "
        "SELECT id, 1599782400000, 'old' FROM unnest(%s) AS id",
        [24790000001, *map(tweet_id, [1, 2, 3])],
    )
    return archive


def texts(archive):
    rows = archive.rows("SELECT tweet_text FROM geotweets.final_db ORDER BY message_id")
    return [text for (text,) in rows]


@pytest.mark.slow
@pytest.mark.parametrize("import_first", [True, False])
def test_imported_rows_rank_between_the_feeds_and_are_never_removed(site, import_first):
    deliver(site, "sbg", hour(0), tweets([1], "sbg"))
    deliver(site, "cga", hour(0), tweets([1, 2, 4], "cga"))
    for step in ["import_table()", "run_range()"][:: 1 if import_first else -1]:
        site.call(f"CALL {step}")

    assert texts(site) == ["old", "sbg", "old", "old", "cga"]
    assert site.rows("SELECT feed, won FROM trace(%s)", tweet_id(2)) == [
        ("import", True),
        ("cga", False),
    ]
    assert site.rows("SELECT * FROM verify()") == []
    assert site.rows("SELECT state, detail FROM history WHERE action = 'import' ORDER BY at") == [
        ("started", "importing public.final_db; rows to read: 4"),
        ("done", "imported public.final_db"),
    ]

    site.call("DROP TABLE public.final_db")
    deliver(site, "sbg", hour(0), [])
    deliver(site, "cga", hour(0), [])
    site.call("CALL reprocess('2010-01-01', %s)", DAY)
    assert texts(site) == ["old"] * 4
    assert site.value("SELECT count(*) FROM _displaced_imports") == 0


@pytest.mark.slow
def test_a_row_that_equalled_salzburgs_survives_its_change_and_removal(site):
    deliver(site, "sbg", hour(0), tweets([5], "same"))
    site.call("CALL run_range()")
    site.call("INSERT INTO public.final_db TABLE geotweets.final_db")
    site.call("CALL import_table()")
    assert site.value("SELECT count(*) FROM _displaced_imports") == 0

    deliver(site, "sbg", hour(0), tweets([5], "edited"))
    site.call("CALL run_range()")
    assert texts(site)[-1] == "edited"
    deliver(site, "sbg", hour(0), [])
    site.call("CALL reprocess(%s)", DAY)
    assert texts(site)[-1] == "same"


SOURCES = {
    "indexed": "CREATE TABLE public.old AS TABLE shuffled; CREATE INDEX ON public.old (message_id)",
    "unindexed": "CREATE TABLE public.old AS TABLE shuffled",
    "partitioned": """
        CREATE TABLE public.old (LIKE shuffled) PARTITION BY LIST (tweet_lang);
        CREATE TABLE public.old_en PARTITION OF public.old FOR VALUES IN ('en');
        CREATE TABLE public.old_rest PARTITION OF public.old DEFAULT;
        INSERT INTO public.old TABLE shuffled
    """,
    "view": "CREATE VIEW public.old AS TABLE shuffled",
    "other types": """
        CREATE TABLE public.old AS TABLE shuffled;
        ALTER TABLE public.old ALTER message_id TYPE numeric, ALTER tweet_date TYPE text;
        ALTER TABLE public.old RENAME message_id TO "Message_ID"
    """,
    "temporary": "CREATE TEMP TABLE old AS TABLE shuffled",
}


@pytest.fixture
def shuffled(archive):
    """600 tweets of two months, in no order."""
    archive.call("CREATE TABLE public.shuffled (LIKE geotweets.final_db)")
    archive.call("""
        INSERT INTO shuffled (message_id, tweet_date, tweet_text, tweet_lang)
        SELECT first_id_at(at), as_epoch(at), 'old ' || n, (ARRAY['en', 'de'])[n % 2 + 1]
        FROM generate_series(1, 600) AS n,
            LATERAL (SELECT timestamp '2020-09-30 12:00' + n * interval '3 minutes') AS t (at)
        ORDER BY md5(n::text)
    """)
    return archive


def assert_imported(archive):
    assert archive.rows("TABLE final_db ORDER BY 1") == archive.rows("TABLE shuffled ORDER BY 1")
    assert archive.value("SELECT sum(cardinality(ids)) FROM _file_ids") == 600


@pytest.mark.parametrize("kind", SOURCES)
def test_several_jobs_copy_any_kind_of_table(shuffled, kind):
    shuffled.call(SOURCES[kind])
    shuffled.call("SELECT _prepare_staging()")
    indexed = "SET LOCAL search_path = geotweets, public; SELECT _is_indexed_by_id('old')"
    assert shuffled.value(indexed) == (kind == "indexed")
    assert shuffled.value("CALL import_table('old', 100, p_jobs => 3)") == 600
    assert_imported(shuffled)
    assert shuffled.rows("TABLE _jobs") == shuffled.rows("TABLE _import_pieces") == []


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 3])
def test_an_import_resumes_where_it_stopped(shuffled, jobs):
    repeated = shuffled.value("SELECT message_id FROM shuffled WHERE tweet_text = 'old 550'")
    shuffled.call(SOURCES["unindexed"])
    shuffled.call("INSERT INTO old SELECT * FROM old WHERE message_id = %s", repeated)
    with pytest.raises(psycopg2.Error, match=f"has tweet {repeated} more than once"):
        shuffled.call("CALL import_table('old', 50, p_jobs => %s)", jobs)
    left = 600 - len(texts(shuffled))

    shuffled.call("TRUNCATE old; INSERT INTO old SELECT * FROM shuffled ORDER BY 1 DESC")
    rows = json.loads(shuffled.cli("import", "public.old", "-j", jobs, "--json").stdout)["rows"]
    assert 0 < left <= rows <= (left if jobs == 1 else 600)
    assert_imported(shuffled)
    assert "read 600 rows" in shuffled.cli("import", "public.old").stdout
    assert_imported(shuffled)


def test_a_row_that_moves_during_the_import_is_not_lost(shuffled):
    shuffled.call(SOURCES["unindexed"])
    with closing(shuffled.connect()) as obstacle:
        obstacle.cursor().execute("BEGIN; LOCK TABLE _file_ids")
        call = Call(shuffled, "CALL import_table('old', 100)").wait_until_blocked()
        shuffled.call("UPDATE old SET tags = tags WHERE tweet_text = 'old 550'")

    assert "were changed or moved during the import" in str(call.error())
    shuffled.call("CALL import_table('old')")
    assert_imported(shuffled)


def test_every_job_reads_a_view_in_the_callers_time_zone(shuffled):
    shuffled.call("ALTER TABLE shuffled RENAME tags TO lost")
    shuffled.call(
        "CREATE VIEW old AS SELECT *, "
        "timestamptz '2020-01-01 00:00+00'::timestamp::text AS tags FROM shuffled"
    )
    shuffled.call("SET TimeZone = 'Asia/Tokyo'")
    shuffled.call("CALL import_table('old', 100, p_jobs => 2)")
    assert shuffled.rows("SELECT DISTINCT tags FROM final_db") == [("2020-01-01 09:00:00",)]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            f"UPDATE public.final_db SET tweet_date = 1599782400 WHERE message_id = {tweet_id(3)}",
            "not in epoch milliseconds",
        ),
        ("UPDATE public.final_db SET tweet_date = NULL", "has no tweet_date"),
        ("UPDATE public.final_db SET message_id = -1 WHERE message_id < 1e12", "message_id is"),
        ("ALTER TABLE public.final_db DROP COLUMN tags", "lacks these columns of final_db: tags"),
        (
            "ALTER TABLE public.final_db ALTER message_id TYPE float8 USING random()",
            "which rounds ids",
        ),
        ("ALTER TABLE public.final_db ALTER user_id TYPE real USING 42", "which rounds ids"),
    ],
)
def test_an_unfit_table_is_refused_before_any_row_is_copied(site, damage, cause):
    site.call(damage)
    result = site.cli("import", check=False)
    assert result.returncode and cause in result.stderr
    assert texts(site) == []


@pytest.mark.parametrize(
    "sql",
    [
        "CALL import_table()",
        "SELECT _start_import(1, 'public.final_db', 1)",
        "SELECT _import_task(NULL)",
        "SELECT _import_staged('mine')",
    ],
)
def test_an_operator_cannot_import(site, new_role, sql):
    operator = new_role("geotweets_operator")
    site.call(f"GRANT SELECT ON public.final_db TO {operator}")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        site.connect(operator).cursor().execute(sql)


def test_the_metrics_follow_an_import_and_a_corrected_one(site):
    site.call("CALL refresh_metrics()")
    for hours in (0, 5):
        site.call("UPDATE public.final_db SET tweet_date = tweet_date + %s * 3600000", hours)
        site.call("CALL import_table()")
        site.call("CALL refresh_metrics()")
        assert site.rows("SELECT hour, tweets FROM hourly_counts") == [(hour(hours), 4)]
