"""What earlier releases left of erased tweets goes with the upgrade, or with the next call."""

from support.deliveries import tweet_id
from support.forgetting import forget
from support.released import restore

QUOTING = "SELECT tablename FROM pg_stats AS s WHERE s::text LIKE '%zzsecret%'"
NUMBERS = "SELECT file_id, unnest(numbers) FROM {}"
RETIRED_USER = """
    INSERT INTO _retired_authors
    SELECT month, user_id, '{1}' FROM _retired_months, _forgotten_users
    JOIN _requests_to_forget USING (request) WHERE finished_at IS NOT NULL
"""
TIED = """
    SELECT count(*) FROM _retired_authors JOIN _forgotten_users USING (user_id)
    JOIN _requests_to_forget USING (request) WHERE finished_at IS NOT NULL
"""


def test_statistics_lose_what_release_0_2_0_erased(uninstalled):
    stored = restore(uninstalled, "6d26181-busy")
    stored.call("""
        INSERT INTO final_db (message_id, tweet_text, user_id)
        SELECT %s + n, 'zzsecret', 'zzsecret' FROM generate_series(1, 9) AS n;
        ANALYZE final_db;
        DELETE FROM final_db WHERE tweet_text = 'zzsecret'
    """, tweet_id(7000))  # fmt: skip
    assert {("final_db",), ("final_db_2020_09",)} == set(stored.rows(QUOTING))

    stored.cli("install")
    forget(stored)

    assert stored.rows(QUOTING) == []
    assert "final_db_2020_09" in stored.value("SELECT _vacuum_statement(1)")


def test_notes_rejects_triggers_and_imports_of_release_0_3_0_are_brought_up_to_date(uninstalled):
    stored = restore(uninstalled, "39da926-with_ledger")
    stored.call(RETIRED_USER)
    stored.call("""
        CREATE TABLE public.kept (LIKE final_db); CREATE VIEW public.shown AS TABLE public.kept;
        INSERT INTO _imports VALUES ('public.shown'), ('public.lost')
    """)
    stored.call("""
        CREATE TABLE public.known AS SELECT message_id FROM final_db_2020_09;
        ALTER TABLE public.known ADD PRIMARY KEY (message_id);
        ALTER TABLE final_db_2020_09 ADD FOREIGN KEY (message_id) REFERENCES public.known;
        TRUNCATE _unnoted_hours
    """)
    numbers = set(stored.rows(NUMBERS.format("_numbers_in_rejects")))
    assert stored.value(TIED) and numbers

    stored.cli("install")

    assert stored.value(TIED) == 0
    assert {("public.kept",), ("public.lost",)} <= set(
        stored.rows("SELECT name FROM _imported_tables")
    )
    assert set(stored.rows(NUMBERS.format("_bad_records"))) == numbers
    assert stored.value("""
        SELECT bool_and(pg_get_triggerdef(oid) LIKE '%pg_trigger_depth%') FROM pg_trigger
        WHERE tgname = '_note_edited_row' AND tgfoid = 'geotweets._note_hand_edit'::regproc
    """)
    unnoted = stored.rows("SELECT DISTINCT to_char(hour, 'YYYY-MM') FROM _unnoted_hours")
    assert unnoted == [("2020-09",)]
