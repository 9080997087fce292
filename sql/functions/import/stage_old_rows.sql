CREATE OR REPLACE FUNCTION _stage_old_rows(p_call _calls, p_lowest bigint, p_highest bigint)
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET enable_seqscan = off
AS $$
DECLARE
    v_places tid[] := ARRAY(
        SELECT unnest(places) FROM _import_pieces
        WHERE call_id = p_call.call_id AND lowest BETWEEN p_lowest AND p_highest
    );
    v_casts text := (
        SELECT string_agg(format('old.%I::%s', attname, atttypid::regtype), ', ' ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = 'final_db'::regclass AND attnum > 0 AND NOT attisdropped
    );
    v_rows bigint;
BEGIN
    PERFORM set_config(key, value, TRUE) FROM jsonb_each_text(p_call.arguments -> 'settings');
    PERFORM _clear_staging();
    EXECUTE format(
        'INSERT INTO pg_temp._old_rows SELECT %s FROM (SELECT %s FROM %s %s) AS old '
        'WHERE message_id BETWEEN $1 AND $2 ORDER BY old.message_id',
        v_casts, p_call.arguments ->> 'columns', p_call.arguments ->> 'source',
        CASE WHEN v_places <> '{}' THEN 'WHERE ctid = ANY ($3)' END
    ) USING p_lowest, p_highest, v_places;
    GET DIAGNOSTICS v_rows = ROW_COUNT;

    IF v_rows < cardinality(v_places) THEN
        RAISE 'rows of % were changed or moved during the import', p_call.arguments ->> 'source'
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = 'Import again. It resumes where it stopped.';
    END IF;
    RETURN v_rows;
END
$$;

COMMENT ON FUNCTION _stage_old_rows IS
'Reads a range of ids from the old table into _old_rows, and counts them.';
