CREATE OR REPLACE FUNCTION _stage_files(p_hour timestamp, p_files jsonb, p_next_files jsonb)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET maintenance_work_mem = '32MB'  -- Sorts the busiest real hour in memory.
AS $$
DECLARE
    v_received bigint := _feed_staging(p_files, p_next_files);
    v_declared bigint;
    v_reports bigint;
BEGIN
    IF to_regclass('pg_temp.staged_order') IS NULL THEN
        CREATE INDEX staged_order ON pg_temp.staged_rows (message_id, file_no, line);
    END IF;
    ANALYZE pg_temp.staged_rows (message_id);

    WITH reported AS (
        INSERT INTO pg_temp.staged_files
        SELECT f.*
        FROM jsonb_array_elements(p_files) AS asked
        JOIN pg_temp.staged_rows AS r ON r.file_no = (asked -> 'file_no')::integer
        CROSS JOIN jsonb_populate_record(
            NULL::pg_temp.staged_files, asked || r.tweet_text::jsonb || jsonb_build_object('hour', p_hour)
        ) AS f
        WHERE r.message_id IS NULL AND r.line IS NULL
        RETURNING rows + rejected + repaired + 1 AS stream_rows, error
    )
    -- After an error the counts mean nothing, and the file fails anyway.
    SELECT count(*), CASE WHEN count(error) = 0 THEN sum(stream_rows) END
    INTO v_reports, v_declared
    FROM reported;

    IF v_reports <> jsonb_array_length(p_files) OR v_declared <> v_received THEN
        PERFORM _raise_feeder_stopped();
    END IF;
END
$$;

COMMENT ON FUNCTION _stage_files IS 'Adds files to the staging, and checks that all of each arrived.';
