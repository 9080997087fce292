-- The planner's statistics quote sampled values, and whoever may read a table sees them in pg_stats. So an erasure
-- ends by analyzing the tables that it touched. final_db itself keeps none, as its ANALYZE would visit every month.

CREATE OR REPLACE FUNCTION _queue_analyzing(p_job _jobs)
RETURNS void
LANGUAGE sql
AS $$
    SELECT _add_tasks(p_job.job_id, '_analyze_table', ARRAY(
        SELECT ROW(1, NULL, to_jsonb(name), NULL)::_new_task
        FROM _touched_tables WHERE needs_analyze GROUP BY name ORDER BY name
    ));
$$;

-- A step: gives one table new statistics.
CREATE OR REPLACE FUNCTION _analyze_table(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_table regclass := to_regclass(p_task.input ->> 0);
    v_is_empty boolean;
    v_place tid;
BEGIN
    UPDATE _touched_tables SET needs_analyze = FALSE WHERE name = p_task.input ->> 0 AND needs_analyze;
    -- Only its owner may analyze a table. _copies_in_database names the partitions of other owners.
    IF NOT FOUND OR NOT EXISTS (SELECT FROM pg_class WHERE oid = v_table AND pg_has_role(relowner, 'USAGE')) THEN
        RETURN;
    END IF;
    PERFORM _lock_table('final_db', 'ACCESS SHARE');  -- Before a partition, as everyone does.
    EXECUTE format('SELECT NOT EXISTS (SELECT 1 FROM %s LIMIT 1)', v_table) INTO v_is_empty;

    -- ANALYZE leaves the statistics of an empty table as they are, so it is shown a blank row.
    IF v_is_empty AND _has_statistics(v_table) THEN
        EXECUTE format(
            'INSERT INTO %1$s SELECT * FROM jsonb_populate_record(NULL::%1$s, $1) RETURNING ctid', v_table
        )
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
