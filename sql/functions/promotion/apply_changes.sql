CREATE OR REPLACE FUNCTION _apply_changes(p_after_insert boolean DEFAULT FALSE)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_count bigint := (SELECT count(*) FROM pg_temp._changes);
    v_ids bigint[];
    v_columns text;
BEGIN
    IF v_count > 100 THEN
        ANALYZE pg_temp._changes (change, message_id);
    END IF;
    PERFORM _note_for_metrics(p_after_insert);
    IF v_count = 0 THEN
        RETURN;
    END IF;
    PERFORM _set_imports_aside();

    FOR v_ids IN
        SELECT ids FROM _id_portions(ARRAY(SELECT message_id FROM pg_temp._changes WHERE change = 'remove'))
    LOOP
        DELETE FROM final_db WHERE message_id = ANY (v_ids);
        INSERT INTO _thinned_months SELECT DISTINCT date_trunc('month', id_time(unnest(v_ids)));
    END LOOP;

    -- Apart from the changed rows, because ON CONFLICT takes half as long again.
    INSERT INTO final_db SELECT (tweet).* FROM pg_temp._changes WHERE change = 'add';
    SELECT string_agg(format('%1$I = excluded.%1$I', attname), ', ') INTO v_columns
    FROM pg_attribute
    WHERE attrelid = 'final_db'::regclass AND attnum > 1 AND NOT attisdropped;
    EXECUTE
        'INSERT INTO final_db SELECT (tweet).* FROM pg_temp._changes WHERE change = ''change'' '
        'ON CONFLICT (message_id) DO UPDATE SET ' || v_columns;
END
$$;

COMMENT ON FUNCTION _apply_changes IS 'Carries out the changes table on final_db.';
