CREATE OR REPLACE FUNCTION _start_hashing(p_run bigint)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_jobs integer := (_own_call(p_run)).jobs;
    v_call _calls;
BEGIN
    IF NOT EXISTS (SELECT FROM _tasks WHERE call_id = p_run) THEN
        RETURN NULL;
    ELSIF NOT EXISTS (SELECT FROM _touched_hours()) THEN
        RETURN NULL;
    END IF;

    v_call := _open_call('_hash_files', v_jobs);
    INSERT INTO _tasks (call_id, task, batch, hour, input)
    SELECT v_call.call_id, task, task, max(hour), jsonb_agg(path)
    FROM (
        -- One program hashes a gigabyte, or 500 small files.
        SELECT hour, path, floor(sum(greatest(size, 2e6)) OVER (ORDER BY hour, path) / 1e9) AS task
        FROM pg_temp._changed_files JOIN _files USING (hour, path)
        WHERE hour IN (SELECT _touched_hours())
    ) AS touched
    GROUP BY task;
    RETURN v_call.call_id;
END
$$;

COMMENT ON FUNCTION _start_hashing IS
'A step of _run_hours: if files may only have been copied, replaces the run with a call that hashes them.';
GRANT EXECUTE ON FUNCTION _start_hashing TO geotweets_operator;
