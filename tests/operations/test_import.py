"""Moving in from the table of an earlier archive."""

import json

import psycopg2
import pytest

from support.deliveries import DAY, deliver, hour, tweet_id, tweets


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

    site.call("DROP TABLE public.final_db")
    deliver(site, "sbg", hour(0), [])
    deliver(site, "cga", hour(0), [])
    site.call("CALL reprocess('2010-01-01', %s)", DAY)
    assert texts(site) == ["old"] * 4
    assert site.value("SELECT count(*) FROM _displaced_imports") == 0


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


def test_an_import_resumes_where_it_stopped(site):
    site.call(
        "CREATE VIEW public.twice AS TABLE public.final_db "
        "UNION ALL SELECT * FROM public.final_db WHERE message_id = %s",
        tweet_id(2),
    )
    with pytest.raises(psycopg2.Error, match=f"has tweet {tweet_id(2)} more than once"):
        site.call("CALL import_table('public.twice', 1)")
    assert texts(site) == ["old"] * 2

    site.call("CREATE OR REPLACE VIEW public.twice AS TABLE public.final_db")
    assert json.loads(site.cli("import", "public.twice", "--json").stdout)["rows"] == 2
    assert site.rows("TABLE geotweets.final_db ORDER BY 1") == site.rows(
        "TABLE public.final_db ORDER BY 1"
    )
    assert "read 4 rows" in site.cli("import", "public.twice").stdout
    assert len(site.rows("SELECT * FROM trace(%s)", tweet_id(1))) == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            f"UPDATE public.final_db SET tweet_date = 1599782400 WHERE message_id = {tweet_id(3)}",
            "not in epoch milliseconds",
        ),
        ("UPDATE public.final_db SET message_id = -1 WHERE message_id < 1e12", "message_id is"),
        ("ALTER TABLE public.final_db DROP COLUMN tags", "lacks these columns of final_db: tags"),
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
        "SELECT _import_rows('mine', ARRAY(SELECT f FROM geotweets.final_db f))",
    ],
)
def test_an_operator_cannot_import(site, new_role, sql):
    operator = new_role("geotweets_operator")
    site.call(f"GRANT SELECT ON public.final_db TO {operator}")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        site.connect(operator).cursor().execute(sql)
