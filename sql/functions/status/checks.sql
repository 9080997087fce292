-- The parts of doctor.

-- A part of doctor: the roles have the rights that they need, and no dangerous one.
CREATE OR REPLACE FUNCTION _check_roles()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    WITH problems (detail, fix) AS (
        SELECT format('%s lacks %s', member, needed), format('GRANT %s TO %s;', needed, member)
        FROM (
            VALUES
                ('geotweets_owner', 'pg_execute_server_program'),
                ('geotweets_owner', 'pg_read_all_stats'),
                ('geotweets_operator', 'geotweets_reader')
        ) AS rights (member, needed)
        WHERE NOT pg_has_role(member, needed, 'USAGE')
        UNION ALL
        SELECT
            'geotweets_owner cannot make temporary tables',
            format('GRANT TEMPORARY ON DATABASE %I TO geotweets_owner;', current_database())
        WHERE NOT has_database_privilege('geotweets_owner', current_database(), 'TEMPORARY')
        UNION ALL
        SELECT 'geotweets_owner can log in, and run programs on the server', 'ALTER ROLE geotweets_owner NOLOGIN;'
        FROM pg_roles
        WHERE rolname = 'geotweets_owner' AND rolcanlogin
        UNION ALL
        SELECT
            format('%s has geotweets_owner, and so can run programs on the server', member::regrole),
            format('REVOKE geotweets_owner FROM %s;', member::regrole)
        FROM pg_auth_members
        WHERE roleid = 'geotweets_owner'::regrole
        UNION ALL
        SELECT format('PUBLIC may run %s of the routines', count(*)), 'Run `geotweets install`.'
        FROM pg_proc
        WHERE pronamespace = to_regnamespace(quote_ident(current_schema()))
            AND proowner = 'geotweets_owner'::regrole AND has_function_privilege('public', oid, 'EXECUTE')
        HAVING count(*) > 0
    )
    SELECT 'roles', FALSE, detail, fix FROM problems
    UNION ALL
    SELECT 'roles', TRUE, 'owner, operator and reader have their rights', NULL WHERE NOT EXISTS (TABLE problems);
$$;

-- Tries the feeder and both folders as the server, with a real COPY.
CREATE OR REPLACE FUNCTION _check_setup()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_settings settings := (SELECT s FROM settings AS s);
    v_found jsonb;
BEGIN
    PERFORM _prepare_staging();
    BEGIN
        v_found := _ask_program('check', v_settings.data_dir, v_settings.output_dir);
    EXCEPTION WHEN SQLSTATE 'GT004' THEN
        RETURN QUERY SELECT 'feeder', FALSE, SQLERRM,
            'On the server, install geotweets where the server''s OS user can reach both it and '
            'its Python, and run `geotweets install` from there.';
        RETURN;
    END;

    RETURN QUERY SELECT 'feeder', TRUE,
        format('version %s, run as %s', v_settings.version, v_found ->> 'user'), NULL;
    RETURN QUERY
    SELECT
        f.subject,
        f.problem IS NULL,
        coalesce(f.problem, f.folder),
        CASE WHEN f.problem IS NOT NULL THEN format(f.fix, v_found ->> 'user', f.folder) END
    FROM (
        VALUES (
            'data folder', v_settings.data_dir, v_found ->> 'data_problem',
            'Let the OS user %s read %s, with its cga/ and sbg/, or install with another --data-dir.'
        ), (
            'output folder', v_settings.output_dir, v_found ->> 'output_problem',
            'Let the OS user %s write in %s, or install with another --output-dir.'
        )
    ) AS f (subject, folder, problem, fix);
END
$$;

-- A part of doctor: what a run would hold against cga/ or sbg/, if anything.
CREATE OR REPLACE FUNCTION _feed_folder_problem(OUT problem text, OUT fix text)
LANGUAGE plpgsql
AS $$
BEGIN
    -- Any hour will do: a listing tells of the folders whatever its span.
    PERFORM _list_files(_hour_span('epoch'));
    SELECT
        format('%s has no %s/', data_dir, feed),
        format('Mount its disk. If you have no such feed, make %s/%s as an empty folder.', data_dir, feed)
    INTO problem, fix
    FROM pg_temp._listing, settings
    WHERE absence = 'missing';
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    GET STACKED DIAGNOSTICS problem = MESSAGE_TEXT, fix = PG_EXCEPTION_HINT;
END
$$;

-- A part of doctor: the database and the exports have room to grow.
CREATE OR REPLACE FUNCTION _check_disks()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    WITH disks AS (
        SELECT
            CASE WHEN worker IS NOT NULL THEN 'worker disk' WHEN what = 'exports' THEN 'output disk'
                ELSE 'database disk' END AS subject,
            worker, min(free) AS free, max(share) AS share
        FROM _disks() AS d (folder, free, holds, share, worker), unnest(holds) AS what
        GROUP BY 1, 2
    ), recent AS (
        -- Two more weeks like the last two. A tweet takes about 500 bytes, as a row or in an export.
        SELECT coalesce(sum(kept) * 500, 0) AS bytes
        FROM _files
        WHERE hour > (SELECT max(hour) FROM _files WHERE hour < now() AT TIME ZONE 'UTC') - interval '14 days'
    )
    SELECT
        subject,
        free >= needed,
        concat(pg_size_pretty(free), ' free', ' on ' || worker),
        CASE WHEN free < needed THEN
            format('Make room: min_free_gb and the next two weeks may take %s.', pg_size_pretty(needed))
        END
    FROM disks, recent, settings, round(bytes * share + min_free_gb * pg_size_bytes('1 GB')) AS needed
    ORDER BY subject, worker;
$$;

-- A part of doctor: a call can share its work.
CREATE OR REPLACE FUNCTION _check_runners()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT
        'runners',
        problem IS NULL,
        coalesce('the server cannot connect to itself: ' || problem, format('up to %s connections a call', jobs)),
        CASE WHEN problem IS NOT NULL THEN format(
            'Let the server''s OS user connect as %1$I: put `local all %1$I peer` at the top of pg_hba.conf, and '
            'reload. Or stay on one connection: `geotweets install --jobs 1`.', pg_get_userbyid(10)
        ) END
    FROM settings, LATERAL (
        SELECT CASE WHEN jobs > 1 THEN _ask_program('reach', current_database(), pg_get_userbyid(10)) ->> 'problem' END
    ) AS tried (problem);
$$;

-- A part of doctor: every worker of a cluster can be reached.
CREATE OR REPLACE FUNCTION _check_citus_workers()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT
        'Citus worker',
        answers,
        CASE
            WHEN answers THEN format('%s holds %s%% of final_db', name, round(100 * share))
            ELSE format('%s does not answer, or does not let geotweets_owner in', name)
        END,
        CASE WHEN NOT answers THEN 'Start it, or if it is new, run `geotweets install`.' END
    FROM _citus_workers();
$$;

-- A row of doctor. A query over the whole archive locks every partition and each of its indexes.
CREATE OR REPLACE FUNCTION _check_locks(OUT subject text, OUT ok boolean, OUT detail text, OUT fix text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT
        'locks',
        queries >= 1,
        format('a query over the whole archive takes %s, and about %s such queries fit at once', locks, queries),
        CASE WHEN queries < 4 THEN format(
            'ALTER SYSTEM SET max_locks_per_transaction = %s; then restart Postgres, any standby first.',
            64 * ceil(4.0 * locks / connections / 64)
        ) END
    FROM
        current_setting('max_connections') AS setting,
        LATERAL (SELECT setting::integer + current_setting('max_prepared_transactions')::integer) AS c (connections),
        -- Each process of a parallel query holds the same locks.
        LATERAL (
            SELECT greatest(count(*), 1) * (1 + current_setting('max_parallel_workers_per_gather')::integer)
            FROM _partitions() AS p, LATERAL (
                SELECT p.partition UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = p.partition
            ) AS locked
        ) AS l (locks),
        LATERAL (SELECT current_setting('max_locks_per_transaction')::integer * connections / locks) AS q (queries);
$$;

-- A part of doctor, once a month is retired.
CREATE OR REPLACE FUNCTION _check_retired_files()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE plpgsql
AS $$
BEGIN
    IF EXISTS (SELECT FROM _retired_months) THEN
        PERFORM _list_files(_day_span(NULL, NULL));
        RETURN QUERY
        SELECT 'retired months', lost.problem IS NULL, coalesce(lost.problem, 'their files are there'), lost.fix
        FROM (SELECT 1) AS one LEFT JOIN _lost_files_problem() AS lost ON TRUE;
    END IF;
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    RETURN;  -- The check of the data folder has named the cause.
END
$$;
