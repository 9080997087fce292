-- The planner's statistics quote sampled values, and whoever may read a table sees them in pg_stats. An erasure
-- notes the tables whose statistics quote what it removes, and analyzes those at its end.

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
