-- The planner's statistics quote sampled values, and whoever may read a table sees them in pg_stats. So an erasure
-- ends by analyzing the tables that it touched. final_db itself keeps none, as its ANALYZE would visit every month.

CREATE OR REPLACE FUNCTION _queue_analyzing(p_job _jobs)
RETURNS void
LANGUAGE sql
AS $$
    SELECT _add_tasks(p_job.job_id, '_analyze_table', ARRAY(
        -- A few tables are not worth starting runners for, so eight share a batch.
        SELECT ROW(row_number() OVER (ORDER BY name) / 8, NULL, to_jsonb(name), NULL)::_new_task
        FROM _touched_tables WHERE needs_analyze GROUP BY name ORDER BY name
    ));
$$;

-- A step: gives one table new statistics.
CREATE OR REPLACE FUNCTION _analyze_table(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_name text := p_task.input ->> 0;
    v_table regclass := (SELECT oid FROM pg_class WHERE relkind = 'r' AND oid::regclass::text = v_name);
    v_is_empty boolean;
    v_place tid;
BEGIN
    UPDATE _touched_tables SET needs_analyze = FALSE WHERE name = v_name AND needs_analyze;
    IF NOT FOUND OR _may_analyze(v_table) IS NOT TRUE THEN
        RETURN;
    END IF;
    PERFORM _lock_table('final_db', 'ACCESS SHARE');  -- Before a partition, as everyone does.
    EXECUTE format('SELECT NOT EXISTS (SELECT 1 FROM %s LIMIT 1)', v_table) INTO v_is_empty;

    -- ANALYZE leaves the statistics of an empty table as they are, so it is shown a blank row.
    IF v_is_empty AND _has_statistics(v_table) THEN
        EXECUTE format('INSERT INTO %1$s SELECT * FROM jsonb_populate_record(NULL::%1$s, $1) RETURNING ctid', v_table)
        INTO v_place USING jsonb_build_object(
            'user_id', '', 'tweets', 0, 'week', 'epoch', 'place', '',
            'message_id', (SELECT coalesce(max(lower(ids)), 0) FROM _partitions() WHERE partition = v_table)
        );
        EXECUTE format('ANALYZE %1$s; DELETE FROM %1$s WHERE ctid = %2$L', v_table, v_place);
    END IF;
    EXECUTE format('ANALYZE %s', v_table);  -- After a blank row, this puts the estimate of rows back to none.
    outcome := _erasure_outcome(p_task, format('made the statistics of %s anew', v_table));
END
$$;

-- A site may have given a partition to another owner, or moved it to a schema that we may not enter.
CREATE OR REPLACE FUNCTION _may_analyze(p_table regclass)
RETURNS boolean
LANGUAGE sql STABLE
AS $$
    SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')
    FROM pg_class WHERE oid = p_table;
$$;

-- Whether a table or an index has statistics on this server. A cluster keeps those of its months on the workers.
CREATE OR REPLACE FUNCTION _has_statistics(p_relation regclass)
RETURNS boolean
LANGUAGE sql STABLE
AS $$
    SELECT EXISTS (
        SELECT FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace,
            LATERAL (SELECT FROM pg_stats WHERE (schemaname, tablename) = (nspname, relname) OFFSET 0) AS known
        WHERE c.oid = p_relation
    );
$$;
