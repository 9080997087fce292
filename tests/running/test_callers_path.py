"""A procedure that commits cannot pin its search_path, and must use nothing that lies on it."""

import pytest

from support.archive import Archive
from support.deliveries import DAY, deliver, hour, tweet, tweet_id
from support.servers import throwaway_server

# A double for each of Postgres's plain types, operators and functions, which fails when it is used.
DOUBLES = """
    CREATE SCHEMA theirs;
    CREATE FUNCTION theirs.fail() RETURNS boolean LANGUAGE plpgsql
    AS $$BEGIN RAISE 'a double was used'; END$$;
    DO $$
    DECLARE
        v_statement text;
    BEGIN
        FOR v_statement IN
            SELECT format('CREATE DOMAIN theirs.%I AS boolean CHECK (theirs.fail())', name)
            FROM unnest('{text,name,date,record,regclass,timestamptz,jsonb}'::text[]) AS name
            UNION ALL
            SELECT format(
                'CREATE FUNCTION theirs.op%s(%s, %s) RETURNS boolean RETURN theirs.fail();'
                'CREATE OPERATOR theirs.%s'
                ' (FUNCTION = theirs.op%1$s, LEFTARG = %2$s, RIGHTARG = %3$s)',
                oid, oprleft::regtype, oprright::regtype, oprname
            )
            FROM pg_operator
            WHERE ARRAY[oprleft, oprright]::regtype[]
                <@ '{text,name,date,integer,bigint,boolean,timestamp,timestamptz,interval,
                    float8,numeric,jsonb,tsvector,tsquery}'
            UNION ALL
            SELECT format('CREATE FUNCTION theirs.%s() RETURNS boolean RETURN theirs.fail()', name)
            FROM unnest('{now,clock_timestamp,pg_backend_pid}'::text[]) AS name
        LOOP
            EXECUTE v_statement;
        END LOOP;
    END $$
"""
CALLS = {
    "run_day": "",
    "run_range": "p_jobs => 2",
    "run_scheduled": "",
    "reprocess": f"'{DAY}'",
    "reprocess_hour": f"'{DAY}'",
    "run_verify": "",
    "run_preview": f"'{DAY}'",
    "refresh_metrics": "",
    "refresh_metrics_after_run": "",
    "index_months": "",
    "index_months_after_run": "",
    "retire_month": "'2020-09-01'",
    "restore_month": "'2020-09-01'",
    "forget_tweets": "'{1}'",
    "forget_users": "'{1}'",
    "import_table": "'public.old'",
}
UNPINNED = """
    SELECT array_agg(proname::text) FROM pg_proc
    WHERE pronamespace = 'geotweets'::regnamespace AND prokind = 'p' AND NOT proname ^@ '_'
        AND proconfig IS NULL
"""


@pytest.mark.slow
@pytest.mark.one_server("Citus's own queries follow the caller's search_path")
def test_no_procedure_uses_what_is_on_the_callers_path(archive):
    assert set(archive.value(UNPINNED)) <= CALLS.keys()
    for number in range(2):
        deliver(archive, "sbg", hour(number), [tweet(number + 1, at=hour(number))])
    archive.call("INSERT INTO schedule VALUES ('0 6 * * *', 1, 1, FALSE, 'someone')")
    archive.call("CREATE TABLE public.old AS TABLE final_db")
    archive.call(DOUBLES)
    path = {"PGOPTIONS": "-c search_path=theirs,pg_catalog"}
    assert "a double was used" in archive.psql("SELECT 1 = 1", check=False, env=path).stderr

    for name, arguments in CALLS.items():
        archive.psql(f"CALL geotweets.{name}({arguments})", env=path)

    (archive.output / ".geotweets-owner").write_text("another\nanother\n")
    refused = archive.psql("CALL geotweets.run_day()", check=False, env=path)
    assert "another archive" in refused.stderr


@pytest.mark.one_server("Citus's own queries follow the caller's search_path")
def test_nor_does_a_function_that_is_inlined(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("CALL run_range()")
    archive.call(DOUBLES)
    archive.call("SET search_path = theirs, pg_catalog")
    assert archive.rows("SELECT geotweets.as_epoch(%s), geotweets.first_id_at(%s)", DAY, DAY) == [
        (1599782400000, tweet_id(0))
    ]
    found = f"""
        SELECT message_id FROM geotweets.find_tweets(
            '{DAY}', '2020-09-12', '{{13,47,14,48}}', '{{en}}', 'hell', '{{42}}', '{{someone}}',
            TRUE, 10, '{{hello}}', '{{-rain}}', p_ids => '{{{tweet_id(1)}}}'
        )
    """
    assert archive.rows(found) == [(tweet_id(1),)]


def test_install_gives_no_rights_to_an_owner_role_that_others_can_be(folder):
    with throwaway_server() as server:
        archive = Archive(server, "postgres", folder)
        install = ["install", "--data-dir", archive.data, "--output-dir", archive.output]
        archive.call("""
            CREATE ROLE geotweets_owner LOGIN;
            CREATE ROLE staff NOINHERIT IN ROLE geotweets_owner;
            CREATE ROLE clerk LOGIN IN ROLE staff
        """)
        assert "clerk, geotweets_owner, staff" in archive.cli(*install, check=False).stderr
        assert not archive.value(
            "SELECT pg_has_role('clerk', 'pg_execute_server_program', 'MEMBER')"
        )

        archive.call("ALTER ROLE geotweets_owner NOLOGIN; REVOKE geotweets_owner FROM staff")
        archive.cli(*install)
