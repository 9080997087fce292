CREATE OR REPLACE FUNCTION _feed_staging(p_files jsonb, p_next_files jsonb)
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET client_encoding = 'UTF8'
AS $$
DECLARE
    v_batch record;
    v_rows bigint;
    v_total bigint := 0;
BEGIN
    FOR v_batch IN
        SELECT files, coalesce(lead(files) OVER (ORDER BY number), following, 'null') AS next_files
        FROM _in_batches(p_files),
            coalesce((SELECT files FROM _in_batches(p_next_files) WHERE number = 0), p_next_files) AS following
        ORDER BY number
    LOOP
        EXECUTE format(
            'COPY pg_temp.staged_rows FROM PROGRAM %L (FORMAT binary)',
            _feeder_call(
                'rows',
                (SELECT data_dir FROM settings),
                v_batch.files::text,
                v_batch.next_files::text,
                (SELECT feeder_name::text FROM pg_temp.staging),
                pg_backend_pid()::text
            )
        );
        GET DIAGNOSTICS v_rows = ROW_COUNT;
        v_total := v_total + v_rows;
    END LOOP;
    RETURN v_total;
EXCEPTION WHEN external_routine_exception OR bad_copy_file_format THEN
    PERFORM _raise_feeder_stopped();
    RAISE;
END
$$;

COMMENT ON FUNCTION _feed_staging IS
'Pulls files into staged_rows and counts what came. Given the next files, the feeder reads ahead.';
