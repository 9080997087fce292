-- The planner's statistics quote sampled values, and whoever may read a table sees them in pg_stats. An erasure
-- notes the tables whose statistics quote what it removes, and analyzes those at its end.

-- Notes those of these tables whose statistics quote one of these rows, given as objects by column.
CREATE OR REPLACE FUNCTION _note_quoting_tables(p_tables regclass[], p_rows jsonb[])
RETURNS void
LANGUAGE plpgsql STRICT
SET work_mem = '64MB'
AS $$
BEGIN
    WITH known AS MATERIALIZED (
        SELECT t.oid::regclass AS quoter, t.reltuples, c.oid <> t.oid AS is_index, s.*
        FROM pg_class AS t
        CROSS JOIN LATERAL (SELECT t.oid UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = t.oid) AS own (oid)
        JOIN pg_class AS c ON c.oid = own.oid
        CROSS JOIN LATERAL (
            SELECT
                attname::text AS name, histogram_bounds::text AS bounds, most_common_vals::text AS common,
                most_common_freqs, most_common_elems::text AS words, most_common_elem_freqs
            FROM pg_stats WHERE (schemaname, tablename) = (current_schema(), c.relname) OFFSET 0
        ) AS s
        WHERE t.oid = ANY (p_tables::oid[])
    ), quoted (quoter, name, value, rows) AS MATERIALIZED (
        SELECT quoter, name, unnest(bounds::text[]), 0 FROM known WHERE p_rows[1] ? name
        UNION ALL
        SELECT quoter, name, unnest(common::text[]), unnest(most_common_freqs) * reltuples
        FROM known WHERE p_rows[1] ? name
        UNION ALL
        SELECT quoter, 'word', unnest(words::text[]), unnest(most_common_elem_freqs) * reltuples
        FROM known WHERE is_index
    ), erased (name, value) AS (
        SELECT pair.* FROM unnest(p_rows) AS gone, jsonb_each_text(gone) AS pair WHERE EXISTS (SELECT FROM quoted)
        UNION ALL
        SELECT 'word', unnest(tsvector_to_array(_words(_spaced(gone ->> 'tweet_text'))))
        FROM unnest(p_rows) AS gone WHERE EXISTS (SELECT FROM quoted WHERE name = 'word')
    )
    INSERT INTO _quoting_tables
    SELECT DISTINCT quoter::text
    FROM (SELECT quoter, name COLLATE "C", value COLLATE "C", rows FROM quoted) AS q
    JOIN (SELECT name COLLATE "C", value COLLATE "C" FROM erased) AS e USING (name, value)
    GROUP BY quoter, name, value, rows
    -- A value that far more rows share, such as a city, tells nothing of these, and would be sampled again.
    HAVING rows <= 10 * count(*) OR name = 'user_id' AND EXISTS (SELECT FROM _forgotten_users WHERE user_id = value);
END
$$;

-- Where the statistics meet the rows that a month of final_db, or its detached table, has lost.
CREATE OR REPLACE FUNCTION _note_quoted_tweets(p_month date, p_rows jsonb[], p_lacks_rows boolean)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_table regclass := coalesce(_partition_of(p_month), _detached_table(p_month));
BEGIN
    PERFORM _note_quoting_tables(ARRAY[v_table, 'final_db', 'users', 'place_weekly'], p_rows);
    -- A cluster keeps the statistics on its workers.
    INSERT INTO _quoting_tables
    SELECT v_table WHERE (p_rows IS NOT NULL OR p_lacks_rows) AND v_table IS NOT NULL AND _is_distributed();

    -- Rows of an absent month, or that were deleted by hand, cannot be compared. Older statistics may quote them.
    INSERT INTO _quoting_tables
    SELECT quoter
    FROM unnest(ARRAY[v_table, 'final_db', 'users', 'place_weekly']) AS quoter JOIN pg_class ON oid = quoter
    WHERE p_lacks_rows
        AND EXISTS (SELECT FROM pg_stats WHERE (schemaname, tablename) = (current_schema(), relname) OFFSET 0)
        AND NOT EXISTS (
            SELECT FROM _retired_months
            WHERE month = p_month AND relkind = 'p' AND retired_at < pg_stat_get_last_analyze_time(quoter)
        );
END
$$;

CREATE OR REPLACE FUNCTION _queue_analyzing(p_job _jobs)
RETURNS void
LANGUAGE sql
AS $$
    SELECT _add_tasks(p_job.job_id, '_analyze_table', ARRAY(
        SELECT ROW(1, NULL, to_jsonb(name), NULL)::_new_task FROM _quoting_tables GROUP BY name ORDER BY name
    ));
$$;

-- A step: gives one table new statistics.
CREATE OR REPLACE FUNCTION _analyze_table(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_table regclass := to_regclass(p_task.input ->> 0);
    -- Before Postgres 18, ANALYZE of final_db also makes the statistics of each partition anew.
    v_analyze text := concat(
        'ANALYZE ', CASE WHEN current_setting('server_version_num')::integer >= 180000 THEN 'ONLY ' END, v_table
    );
    v_is_empty boolean;
    v_makeshift timestamp;
    v_home regclass;
    v_place tid;
BEGIN
    DELETE FROM _quoting_tables WHERE name = p_task.input ->> 0;
    IF NOT FOUND OR v_table IS NULL THEN
        RETURN;
    END IF;
    PERFORM _lock_table('final_db', 'ACCESS SHARE');  -- Before a partition, as everyone does.
    EXECUTE format('SELECT NOT EXISTS (SELECT 1 FROM %s LIMIT 1)', v_table) INTO v_is_empty;

    -- ANALYZE leaves the statistics of an empty table as they are, so it is shown a blank row.
    IF v_is_empty AND NOT (_is_distributed() AND v_table NOT IN ('users'::regclass, 'place_weekly'::regclass)) THEN
        IF v_table = 'final_db'::regclass AND NOT EXISTS (SELECT FROM _partitions()) THEN
            v_makeshift := '2080-01-01';
            PERFORM _create_partition(v_makeshift);
        END IF;
        EXECUTE format(
            'INSERT INTO %1$s SELECT * FROM jsonb_populate_record(NULL::%1$s, $1) RETURNING tableoid, ctid', v_table
        )
        INTO v_home, v_place USING jsonb_build_object(
            'file_id', (SELECT min(file_id) FROM _files), 'line', 0, 'outcome', 'rejected', 'cause', '', 'detail', '',
            'raw', '', 'user_id', '', 'tweets', 0, 'week', 'epoch', 'place', '', 'message_id',
            (SELECT coalesce(max(lower(ids)), 0) FROM _partitions() WHERE v_table IN (partition, 'final_db'::regclass))
        );
        EXECUTE v_analyze;
        EXECUTE format('DELETE FROM %s WHERE ctid = $1', v_home) USING v_place;
    END IF;
    EXECUTE v_analyze;  -- After a blank row, this puts the estimate of rows back to none.
    IF v_makeshift IS NOT NULL THEN
        EXECUTE format('DROP TABLE %I', _partition_name(v_makeshift));
    END IF;
    outcome := _erasure_outcome(p_task, format('made the statistics of %s anew', v_table));
END
$$;
