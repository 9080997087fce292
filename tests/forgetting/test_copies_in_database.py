"""What an erasure leaves in the database is named, and one statement clears the tables' files."""

import pytest

from support.backups import RESTORES, dump, restore
from support.cluster import ON_CLUSTER
from support.deliveries import deliver, hour, tweet, tweets
from support.forgetting import forget, forget_users
from support.outcomes import RUN_DAY

MONTH = "final_db_2020_09"
DETACH = f"ALTER TABLE final_db DETACH PARTITION {MONTH}"
ONE_SERVER = pytest.mark.one_server("the workers have the rows and their statistics")
FILES_WITH = """
    SELECT oid::regclass::text FROM pg_class
    WHERE position(%s IN pg_read_binary_file(pg_relation_filepath(oid), 0, 1 << 29, TRUE)) > 0
        AND relpersistence <> 't'
"""


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), [*tweets([1, 2], "secret"), tweet(3, "stays")])
    archive.call(RUN_DAY)
    archive.call("CREATE SCHEMA cold")
    return archive


def copies(archive):
    with archive.connect() as connection:
        cursor = connection.cursor()
        cursor.execute("SET LOCAL ROLE geotweets_owner; SET LOCAL search_path = geotweets")
        cursor.execute("SELECT * FROM _copies_in_database()")
        return cursor.fetchall()


@ONE_SERVER
def test_a_former_month_is_named_by_its_present_name_and_stays_as_it_is(loaded):
    assert copies(loaded) == []
    loaded.call(DETACH)
    assert copies(loaded) == []  # An erasure reaches it.
    loaded.call(f"""
        CREATE TABLE cold.months (LIKE final_db) PARTITION BY RANGE (message_id);
        ALTER TABLE cold.months ATTACH PARTITION {MONTH} DEFAULT
    """)
    assert copies(loaded) == [("former month", f"geotweets.{MONTH}")]
    loaded.call(f'ALTER TABLE {MONTH} SET SCHEMA cold; ALTER TABLE cold.{MONTH} RENAME TO "Autumn"')

    forget(loaded, 1)

    assert copies(loaded) == [("former month", 'cold."Autumn"')]
    assert loaded.value('SELECT count(*) FROM cold."Autumn"') == 3
    loaded.call("DROP FUNCTION _note_hand_edit CASCADE")  # As an uninstall does.
    loaded.cli("install")
    assert copies(loaded) == [("former month", 'cold."Autumn"')]


def test_materialized_views_on_the_archive_are_named(loaded):
    loaded.call(f"""
        CREATE VIEW cold.plain AS SELECT tweet_text FROM geotweets.tweets;
        CREATE MATERIALIZED VIEW cold.by_view AS TABLE cold.plain;
        CREATE MATERIALIZED VIEW cold.by_another AS TABLE cold.by_view;
        CREATE MATERIALIZED VIEW cold.by_month AS TABLE {MONTH};
        CREATE MATERIALIZED VIEW cold.by_function AS
        SELECT tweet_text FROM tweets_between('2020-09-11', '2020-09-12');
        CREATE MATERIALIZED VIEW cold.profiles AS TABLE users;
        CREATE MATERIALIZED VIEW cold.unfilled AS TABLE final_db WITH NO DATA;
        CREATE MATERIALIZED VIEW cold.unrelated AS SELECT id_time(1)
    """)

    names = ["by_another", "by_function", "by_month", "by_view", "profiles"]
    assert copies(loaded) == [("materialized view", f"cold.{name}") for name in names]


def import_through_views(archive):
    archive.call("""
        CREATE TABLE cold.first AS TABLE final_db; CREATE TABLE cold.second (LIKE final_db);
        CREATE VIEW cold.inner_view AS TABLE cold.first UNION ALL TABLE cold.second;
        CREATE VIEW cold.outer_view AS TABLE cold.inner_view
    """)
    archive.call("CALL import_table('cold.outer_view')")


def test_the_tables_behind_an_import_are_named_until_they_are_dropped(loaded):
    import_through_views(loaded)
    assert copies(loaded) == [("imported table", "cold.first"), ("imported table", "cold.second")]

    loaded.call("DROP TABLE cold.second CASCADE; ALTER TABLE cold.first RENAME TO kept")

    assert copies(loaded) == [("imported table", "cold.kept")]


@RESTORES
@pytest.mark.slow
def test_after_a_recovery_an_imported_table_that_is_not_found_keeps_its_old_name(loaded):
    import_through_views(loaded)
    loaded.call("ALTER TABLE cold.first RENAME TO kept")

    restore(loaded, dump(loaded))

    assert copies(loaded) == [("imported table", "cold.first"), ("imported table", "cold.second")]


@ONE_SERVER
def test_statistics_that_analyze_cannot_replace_are_named(loaded):
    loaded.call(f"CREATE INDEX part ON {MONTH} (upper(tweet_text)) WHERE tweet_text LIKE 'sec%'")
    loaded.call("ANALYZE")
    forget(loaded, 1)
    assert copies(loaded) == []
    forget(loaded, 2)
    assert copies(loaded) == [("statistics", "geotweets.part")]

    loaded.call(f"DROP INDEX part; ALTER TABLE {MONTH} SET SCHEMA cold")
    forget(loaded, 3)

    assert copies(loaded) == [("statistics", f"cold.{MONTH}")]


def test_only_on_a_cluster_are_the_statistics_of_final_db_itself_named(loaded):
    loaded.call("ANALYZE final_db")
    assert copies(loaded) == []

    forget(loaded, 1)

    assert copies(loaded) == ([("statistics", "geotweets.final_db")] if ON_CLUSTER else [])


@ONE_SERVER
def test_the_vacuum_statement_takes_the_text_out_of_every_file_of_the_database(archive):
    marked = dict.fromkeys(["tweet_text", "user_name", "place"], "zzsecret") | {"user_id": 7}
    records = [tweet(1) | marked, tweet(2) | marked, tweet(3, latitude="x") | marked]
    deliver(archive, "sbg", hour(0), [*records, *tweets(range(4, 9))])
    later = hour(0).replace(month=10)
    deliver(archive, "sbg", later, [tweet(1, at=later)])
    for step in [
        "UPDATE settings SET max_bad_percent = 50",
        "CALL run_range()",
        "CREATE TABLE public.old AS SELECT * FROM final_db WHERE user_id = '7'",
        "UPDATE public.old SET retweets = 99",
        "CALL import_table('public.old')",
        "DROP TABLE public.old",
        "CALL refresh_metrics()",
        "CALL index_months(p_words => TRUE)",
        "ANALYZE",
    ]:
        archive.call(step)

    def files_with_text():
        archive.call("CHECKPOINT")
        return {name for (name,) in archive.rows(FILES_WITH, b"zzsecret")}

    forget_users(archive, 7)
    assert {MONTH, "_bad_records", "_displaced_imports", "pg_statistic"} < files_with_text()
    statement = archive.value("SELECT _vacuum_statement(1)")
    archive.call(statement)

    assert files_with_text() == set()
    assert "final_db_2020_10" not in statement
