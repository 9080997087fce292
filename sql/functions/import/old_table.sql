-- Reading the old table of an import. These run with the caller's rights, which it takes to act as the table's owner.
-- Every statement that touches the table goes through _run_as_owner.

-- Checks the old table, and adds the tasks that copy what is left of it. Gives the number of those rows.
CREATE OR REPLACE FUNCTION _start_import(p_job bigint, p_source regclass, p_batch_rows integer)
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_table pg_class := (SELECT c FROM pg_class AS c WHERE oid = p_source);
    v_is_indexed boolean;
    v_has_places boolean := v_table.relkind IN ('r', 'p', 'm');
    v_after bigint := coalesce((SELECT resume_after FROM _imports WHERE source = p_source::text), 0);
    v_batch_rows bigint := greatest(p_batch_rows, 1);
    v_rows bigint;
BEGIN
    PERFORM _own_job(p_job);
    v_is_indexed := _is_indexed_by_id(p_source);
    PERFORM _add_to_memo(p_job, jsonb_build_object(
        'source', p_source::text, 'columns', _import_columns(p_source),
        -- A view that converts times must give every connection the same rows.
        'settings', jsonb_build_object(
            'TimeZone', current_setting('TimeZone'), 'DateStyle', current_setting('DateStyle')
        )
    ));
    -- No other connection sees a temporary table.
    UPDATE _jobs SET connections = 1 WHERE job_id = p_job AND v_table.relpersistence = 't';

    IF v_after > 0 THEN
        RAISE NOTICE 'resuming after tweet %', v_after;
    END IF;
    PERFORM _survey_import(p_job, p_source, v_after, p_note_places => v_has_places AND NOT v_is_indexed);
    v_rows := (SELECT coalesce(sum(rows), 0) FROM _import_pieces WHERE job_id = p_job);

    IF NOT v_is_indexed AND NOT v_has_places THEN
        -- Every task must read the whole view, so there are few, and they must fit on the disk.
        IF v_rows > 100000000 THEN
            RAISE '% has over 100 million rows, and no index to find its ids', p_source USING
                ERRCODE = 'program_limit_exceeded',
                HINT = 'Index what its message_id comes from, or import the table itself.';
        END IF;
        v_batch_rows := greatest(v_batch_rows, v_rows / 20);
    END IF;

    PERFORM _add_tasks(p_job, '_import_task', ARRAY(
        SELECT ROW(
            NULL, NULL, jsonb_build_array(min(lowest), max(highest)), sum(rows) * (SELECT row_bytes FROM _load_rates())
        )::_new_task
        FROM (
            SELECT lowest, highest, rows, div(sum(rows) OVER (ORDER BY lowest) - rows, v_batch_rows) AS share
            FROM _import_pieces
            WHERE job_id = p_job
        ) AS shared
        GROUP BY share
        ORDER BY share
    ));

    INSERT INTO _files (path, feed) VALUES (p_source::text, 'import') ON CONFLICT (path) DO NOTHING;
    INSERT INTO _imports VALUES (p_source::text, v_after)
    ON CONFLICT (source) DO UPDATE SET resume_after = excluded.resume_after;
    PERFORM _note_imported_tables(p_source);
    INSERT INTO _history (action, state, detail)
    VALUES ('import', 'started', format('importing %s; rows to read: %s', p_source, v_rows));
    RETURN v_rows;
END
$$;

-- Notes the tables behind an import, which a receipt must name. A view stands for itself if it shows no table.
CREATE OR REPLACE FUNCTION _note_imported_tables(p_source regclass)
RETURNS void
LANGUAGE sql
AS $$
    WITH RECURSIVE behind (relation) AS (
        SELECT p_source::oid
        UNION
        SELECT refobjid
        FROM behind JOIN pg_rewrite AS rule ON ev_class = relation
        JOIN pg_depend ON (classid, objid, refclassid) = (rule.tableoid, rule.oid, 'pg_class'::regclass)
    )
    INSERT INTO _imported_tables
    SELECT format('%s.%I', relnamespace::regnamespace, relname), oid, '_imports'::regclass::oid
    FROM pg_class JOIN behind ON relation = oid
    WHERE relnamespace <> quote_ident(current_schema())::regnamespace
    ORDER BY relkind = 'v'
    FETCH FIRST 1 ROW WITH TIES;
$$;

-- The select list that gives an old table's columns final_db's names and order.
CREATE OR REPLACE FUNCTION _import_columns(p_source regclass)
RETURNS text
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_columns text;
    v_lacking text;
    v_rounded text;
BEGIN
    IF (SELECT relnamespace FROM pg_class WHERE oid = p_source) = quote_ident(current_schema())::regnamespace THEN
        RAISE '% is part of this archive', p_source
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Name the old table with its schema.';
    END IF;

    SELECT
        string_agg(quote_ident(theirs.attname) || ' AS ' || quote_ident(ours.attname), ', ' ORDER BY ours.attnum),
        string_agg(ours.attname, ', ') FILTER (WHERE theirs.attname IS NULL),
        min(ours.attname) FILTER (
            WHERE ours.attname IN ('message_id', 'user_id') AND theirs.atttypid = ANY ('{real, float8}'::regtype[])
        )
    INTO v_columns, v_lacking, v_rounded
    FROM pg_attribute AS ours
    LEFT JOIN pg_attribute AS theirs ON theirs.attrelid = p_source AND lower(theirs.attname) = ours.attname
    WHERE ours.attrelid = 'final_db'::regclass AND ours.attnum > 0 AND NOT ours.attisdropped;
    IF v_lacking IS NOT NULL THEN
        RAISE '% lacks these columns of final_db: %', p_source, v_lacking USING ERRCODE = 'undefined_column';
    ELSIF v_rounded IS NOT NULL THEN
        -- Rounded ids would stay for good, as false tweets or as tweets that no erasure of their user finds.
        RAISE '% in % is a floating-point number, which rounds ids', v_rounded, p_source USING
            ERRCODE = 'datatype_mismatch',
            HINT = 'Import the exact ids. If a double holds them and all are below 2^53, cast them to bigint in a view.';
    END IF;
    RETURN v_columns;
END
$$;

-- Whether a range of ids can be read from an old table without reading all of it.
CREATE OR REPLACE FUNCTION _is_indexed_by_id(p_source regclass)
RETURNS boolean
LANGUAGE plpgsql
SET enable_sort = off
SET jit = off
AS $$
DECLARE
    v_plan jsonb;
BEGIN
    -- The planner knows this of views, partitions and foreign tables too.
    PERFORM _run_as_owner(
        format('SELECT %s FROM %s', _import_columns(p_source), p_source),
        'TABLE pg_temp._program_output',
        $sql$ DO $do$
        DECLARE
            v_plan text;
        BEGIN
            EXECUTE 'EXPLAIN (FORMAT json) SELECT FROM pg_temp._source ORDER BY message_id' INTO v_plan;
            INSERT INTO pg_temp._target VALUES (0, v_plan);
        END $do$ $sql$
    );
    DELETE FROM pg_temp._program_output RETURNING line::jsonb INTO v_plan;
    RETURN NOT v_plan @? '$.**."Node Type" ? (@ == "Sort")';
END
$$;

-- Reads an old table once, to check every row and to fill _import_pieces.
CREATE OR REPLACE FUNCTION _survey_import(p_job bigint, p_source regclass, p_after bigint, p_note_places boolean)
RETURNS void
LANGUAGE plpgsql
SET jit = off
SET work_mem = '64MB'
SET enable_sort = off
SET enable_hashagg = on
AS $$
DECLARE
    v_rows text := format(
        'SELECT %s, %s AS row_place FROM %s',
        _import_columns(p_source), CASE WHEN p_note_places THEN 'ctid' ELSE 'NULL::tid' END, p_source
    );
    v_date_is_fit text := CASE
        WHEN (SELECT atttypid FROM pg_attribute WHERE attrelid = p_source AND lower(attname) = 'tweet_date')
            = 'bigint'::regtype THEN 'tweet_date BETWEEN 1000000000000 AND 9999999999999'
        ELSE 'tweet_date::text ~ ''^[1-9][0-9]{12}([.]0*)?$'''
    END;
BEGIN
    IF p_note_places THEN
        -- A sort spills to disk. Arrays that grow in a hash table would not.
        SET LOCAL enable_sort = on;
        SET LOCAL enable_hashagg = off;
    END IF;
    -- The owner may not call our routines, so it gets these two for a while.
    EXECUTE format($sql$
        CREATE FUNCTION pg_temp._id_bucket(p_id bigint) RETURNS bigint IMMUTABLE %s;
        CREATE FUNCTION pg_temp._refuse(bigint, text) RETURNS boolean SECURITY DEFINER SET search_path FROM CURRENT
        RETURN _refuse_old_row(%L, $1, $2);
        GRANT EXECUTE ON FUNCTION pg_temp._id_bucket, pg_temp._refuse TO PUBLIC
    $sql$, pg_get_function_sqlbody('_id_bucket'::regproc), p_source);
    -- A piece is what one lock of _lock_buckets covers, so that neighbouring tasks do not wait for each other.
    PERFORM _run_as_owner(v_rows, format('SELECT * FROM _import_pieces WHERE job_id = %s', p_job), format(
        'INSERT INTO pg_temp._target SELECT %1$s, min(id), max(id), count(*), %2$s FROM ('
        'SELECT message_id::bigint AS id, row_place FROM pg_temp._source WHERE (%3$s = 0 OR message_id > %3$s) '
        'AND (message_id > 0 AND %4$s OR pg_temp._refuse(message_id::bigint, tweet_date::text))'
        ') AS fit GROUP BY pg_temp._id_bucket(id) >> 4',
        p_job, CASE WHEN p_note_places THEN 'array_agg(row_place)' ELSE 'NULL' END, p_after, v_date_is_fit
    ));
    EXECUTE 'DROP FUNCTION pg_temp._id_bucket, pg_temp._refuse';
END
$$;

-- Fails an import for a row whose id or time is unfit.
CREATE OR REPLACE FUNCTION _refuse_old_row(p_source text, p_message_id bigint, p_tweet_date text)
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    IF p_message_id > 0 AND p_tweet_date IS NULL THEN
        RAISE 'tweet % in % has no tweet_date, so no query by time would find it', p_message_id, p_source USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Fill it in with as_epoch(id_time(message_id)), or import a view that does.';
    ELSIF p_message_id > 0 THEN
        RAISE 'tweet_date in % is not in epoch milliseconds: tweet % has %', p_source, p_message_id, p_tweet_date
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Correct it, or import a view that does.';
    END IF;
    RAISE '% has a row whose message_id is %', p_source, coalesce(p_message_id::text, 'NULL')
        USING ERRCODE = 'invalid_parameter_value', HINT = 'Ids must be positive.';
END
$$;

-- Reads a task's range of ids from the old table into _old_rows.
CREATE OR REPLACE FUNCTION _stage_old_rows(p_job bigint, p_task integer)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET enable_seqscan = off
AS $$
DECLARE
    v_memo jsonb := (_own_job(p_job)).memo;
    v_range jsonb := (SELECT input FROM _tasks WHERE (job_id, task) = (p_job, p_task));
    v_lowest bigint := (v_range -> 0)::bigint;
    v_highest bigint := (v_range -> 1)::bigint;
    v_places bigint := (
        SELECT sum(rows) FROM _import_pieces
        WHERE job_id = p_job AND lowest BETWEEN v_lowest AND v_highest AND places IS NOT NULL
    );
    v_places_query text := format(
        'SELECT unnest(places) FROM _import_pieces WHERE job_id = %s AND lowest BETWEEN %s AND %s',
        p_job, v_lowest, v_highest
    );
    v_casts text := (
        SELECT string_agg(format('old.%I::%s', attname, atttypid::regtype), ', ' ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = 'final_db'::regclass AND attnum > 0 AND NOT attisdropped
    );
BEGIN
    PERFORM set_config(key, value, TRUE) FROM jsonb_each_text(v_memo -> 'settings');
    PERFORM _clear_staging();
    PERFORM _run_as_owner(
        format(
            'SELECT %s FROM %s %s', v_memo ->> 'columns', v_memo ->> 'source',
            CASE WHEN v_places > 0 THEN format('WHERE ctid = ANY (ARRAY(%s))', v_places_query) END
        ),
        'TABLE pg_temp._old_rows',
        format(
            'INSERT INTO pg_temp._target SELECT %s FROM pg_temp._source AS old '
            'WHERE message_id BETWEEN %s AND %s ORDER BY old.message_id',
            v_casts, v_lowest, v_highest
        )
    );

    IF v_places > (SELECT count(*) FROM pg_temp._old_rows WHERE v_places > 0) THEN
        RAISE 'rows of % were changed or moved during the import', v_memo ->> 'source'
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = 'Import again. It resumes where it stopped.';
    END IF;
END
$$;
