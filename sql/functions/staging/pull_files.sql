CREATE OR REPLACE FUNCTION _pull_files(p_files jsonb)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET client_encoding = 'UTF8'  -- Binary COPY takes text to be in it.
SET maintenance_work_mem = '32MB'  -- Sorts the busiest real hour in memory.
SET work_mem = '64MB'
SET enable_sort = off
AS $$
DECLARE
    v_first integer := (p_files -> 0 -> 'file_rank')::integer;
    v_last integer := (p_files -> -1 -> 'file_rank')::integer;
    v_started timestamptz := clock_timestamp();
    v_portion jsonb;
    v_reports bigint;
BEGIN
    FOR v_portion IN SELECT files FROM _in_portions(p_files) LOOP
        EXECUTE format(
            'COPY pg_temp._fed_rows FROM PROGRAM %L (FORMAT binary)',
            _piped(_program('feeder', 'rows', (SELECT data_dir FROM settings), v_portion::text))
        );
    END LOOP;
    IF to_regclass('pg_temp._fed_order') IS NULL THEN
        CREATE INDEX _fed_order ON pg_temp._fed_rows (message_id, hour_number, file_rank, line);
    END IF;

    -- A file's closing report follows its rows, and so proves that all of them arrived.
    INSERT INTO pg_temp._fed_files
    SELECT f.*
    FROM pg_temp._fed_rows AS r,
        jsonb_populate_record(
            NULL::pg_temp._fed_files, (p_files -> (r.file_rank - v_first)) || r.report::jsonb
        ) AS f
    WHERE r.message_id IS NULL AND r.line IS NULL AND r.report IS NOT NULL AND r.file_rank BETWEEN v_first AND v_last;
    GET DIAGNOSTICS v_reports = ROW_COUNT;
    IF v_reports <> jsonb_array_length(p_files) THEN
        RAISE bad_copy_file_format;
    END IF;

    INSERT INTO pg_temp._fed_ids
    SELECT hour_number, file_rank, _id_bucket(message_id), min(message_id), max(message_id), array_agg(message_id)
    FROM pg_temp._fed_rows
    WHERE (message_id > 0 AND file_rank BETWEEN v_first AND v_last) IS TRUE  -- In one pass, not by the index.
    GROUP BY 1, 2, 3;

    -- Each file is charged its share of the time.
    UPDATE pg_temp._fed_files SET fed_at = v_started, seconds = extract(EPOCH FROM clock_timestamp() - v_started)
        * (rows + 1) / (SELECT sum(rows + 1) FROM pg_temp._fed_files WHERE fed_at IS NULL)
    WHERE fed_at IS NULL;
EXCEPTION WHEN external_routine_exception OR bad_copy_file_format THEN
    -- If the feeder cannot start at all, this fails in better words.
    PERFORM _ask_program('check', data_dir, output_dir) FROM settings;
    RAISE 'the feeder stopped before it had delivered every row'
        USING ERRCODE = 'GT004', HINT = 'It was killed or ran out of memory. Run the hour again.';
END
$$;

COMMENT ON FUNCTION _pull_files IS 'Adds files to the staging, through COPY from the feeder.';
