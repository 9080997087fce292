"""The code of an old table's owner runs with that owner's rights, and leaves nothing behind."""

import pytest

from support.deliveries import tweet_id
from support.outcomes import failure

LOCALLY = "SET LOCAL citus.enable_ddl_propagation = off;"  # On a cluster, too.
# A sequence notes each call, since no rollback undoes that.
SITE = """
    CREATE SCHEMA theirs AUTHORIZATION {owner};
    SET ROLE {owner};
    CREATE SEQUENCE theirs.as_owner;
    CREATE SEQUENCE theirs.as_another;
    CREATE FUNCTION theirs.note() RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
        PERFORM nextval('theirs.as_owner') WHERE current_user = '{owner}';
        PERFORM nextval('theirs.as_another') WHERE current_user <> '{owner}';
        RETURN 0;
    END $$;
    RESET ROLE;
    CREATE TABLE theirs.rows (LIKE geotweets.final_db);
    INSERT INTO theirs.rows (message_id, tweet_date)
    SELECT {first} + (n::bigint << 42), 1599782400000 FROM generate_series(1, 4) AS n;
    ALTER TABLE theirs.rows OWNER TO {owner}
"""
VIEW = "CREATE VIEW theirs.old AS SELECT * FROM theirs.rows WHERE theirs.note() = 0"
INDEX = "CREATE INDEX ON theirs.rows ((message_id + theirs.note()))"
RENAME = "ALTER TABLE theirs.rows RENAME TO old"
SOURCES = {
    "view": VIEW,
    "index": f"{INDEX}; {RENAME}",
    "cast": f"""
        CREATE TYPE theirs.tag AS ENUM ('a');
        CREATE FUNCTION theirs.spell(theirs.tag) RETURNS varchar RETURN theirs.note();
        CREATE CAST (theirs.tag AS varchar) WITH FUNCTION theirs.spell;
        ALTER TABLE theirs.rows ALTER tags TYPE theirs.tag USING 'a'; {RENAME}
    """,
    "domain": """
        CREATE DOMAIN theirs.id AS bigint CHECK (theirs.note() = 0);
        CREATE VIEW theirs.old AS SELECT * FROM theirs.rows WHERE message_id::theirs.id > 0
    """,
    "policy": """
        ALTER TABLE theirs.rows ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY noted ON theirs.rows USING (theirs.note() = 0);
        CREATE VIEW theirs.old AS TABLE theirs.rows
    """,
    "superuser's view": f"{INDEX}; RESET ROLE; CREATE VIEW theirs.old AS TABLE theirs.rows",
    "superuser's parent": f"""
        {INDEX}; RESET ROLE;
        CREATE TABLE theirs.old (LIKE theirs.rows); ALTER TABLE theirs.rows INHERIT theirs.old
    """,
}
IMPORT = "CALL import_table('theirs.old', 1, p_jobs => %s)"


@pytest.fixture
def owner(archive, new_role):
    role = new_role()
    archive.call(LOCALLY + SITE.format(owner=role, first=tweet_id(0)))
    return role


def make(archive, owner, sql):
    archive.call(f"{LOCALLY} SET ROLE {owner}; {sql}; RESET ROLE")
    archive.call("ALTER SEQUENCE theirs.as_owner RESTART; ALTER SEQUENCE theirs.as_another RESTART")
    archive.disconnect()  # A connection remembers what it has worked out of an index.


def ran(archive, how):
    return archive.value(f"SELECT is_called FROM theirs.as_{how}")


def acting(statement):
    return f"""
        CREATE FUNCTION theirs.act() RETURNS boolean LANGUAGE plpgsql
        AS $$ BEGIN {statement}; RETURN TRUE; END $$;
        CREATE VIEW theirs.old AS SELECT * FROM theirs.rows WHERE (SELECT theirs.act())
    """


@pytest.mark.parametrize(("kind", "jobs"), [*((kind, 1) for kind in SOURCES), ("view", 2)])
def test_their_code_runs_as_them(archive, owner, kind, jobs):
    make(archive, owner, SOURCES[kind])
    assert archive.value(IMPORT, jobs) == archive.value("SELECT count(*) FROM final_db") == 4
    assert ran(archive, "owner") and not ran(archive, "another")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("RESET ROLE", "cannot set parameter"),
        ("SET SESSION AUTHORIZATION postgres", "cannot set parameter"),
        ("CREATE TEMP TABLE pg_class ()", "cannot create temporary table"),
        ("PREPARE later AS SELECT theirs.note()", "cannot execute PREPARE"),
        ("INSERT INTO theirs.deferring VALUES (1)", "cannot fire deferred trigger"),
        ("EXECUTE format('CREATE DOMAIN pg_temp.%I int', clock_timestamp())", "temporary"),
        ("DELETE FROM geotweets.final_db", "permission denied"),
    ],
)
def test_it_cannot_get_out(archive, owner, statement, cause):
    deferring = """
        CREATE TABLE theirs.deferring (n int);
        CREATE FUNCTION theirs.later() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM theirs.note(); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER later AFTER INSERT ON theirs.deferring INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION theirs.later();
    """
    make(archive, owner, deferring + acting(statement))
    assert cause in failure(archive, IMPORT, 1)
    assert not ran(archive, "another")
    assert archive.rows("TABLE final_db") == []


def test_its_settings_do_not_last(archive, owner):
    make(archive, owner, acting("SET search_path = theirs, pg_catalog; SET work_mem = 77"))
    settings = "SELECT current_setting('search_path'), current_setting('work_mem')"
    before = archive.rows(settings)
    assert archive.value(IMPORT, 1) == 4
    assert archive.rows(settings) == before


def test_a_policy_that_binds_the_owner_hides_no_row(archive, owner):
    hide = "ALTER TABLE theirs.rows ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
    make(archive, owner, f"{hide}; {RENAME}")
    assert archive.value(IMPORT, 1) == 4


def test_a_superusers_view_that_needs_more_rights_says_whose(archive, owner, new_role):
    view = f"{LOCALLY} CREATE OR REPLACE VIEW theirs.old AS SELECT * FROM theirs.rows WHERE "
    archive.call(view + "as_epoch(id_time(message_id)) > 0")
    assert f"read with the rights of {owner}: permission denied" in failure(archive, IMPORT, 1)
    archive.call(f"GRANT geotweets_reader TO {owner}")
    assert archive.value(IMPORT, 1) == 4

    other = new_role()
    archive.call(f"CREATE TABLE theirs.more (); ALTER TABLE theirs.more OWNER TO {other}")
    archive.call(view + "NOT EXISTS (TABLE theirs.more)")
    assert f"several roles own: {owner}, {other}" in failure(archive, IMPORT, 1)
