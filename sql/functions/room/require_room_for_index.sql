CREATE OR REPLACE FUNCTION _require_room_for_index(p_partition regclass)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    -- An index takes under a tenth of its table, and as much again for its sort and for its WAL.
    v_bytes bigint := _bytes_of(p_partition) / 10;
    v_short text;
BEGIN
    PERFORM _prepare_staging();
    v_short := _short_disks(jsonb_build_object('final_db', v_bytes, 'staging', v_bytes, 'WAL', v_bytes), p_partition);
    IF v_short IS NOT NULL THEN
        RAISE 'stopped before indexing %: %. The rest needs up to %', p_partition, _for_client(v_short), (
            SELECT pg_size_pretty(round(_bytes_of(VARIADIC array_agg(DISTINCT partition)) / 10)) FROM _missing_indexes()
        )
        USING ERRCODE = 'GT001', HINT = 'Make room, or lower settings.min_free_gb, and call again. Finished work stays.';
    END IF;
END
$$;

COMMENT ON FUNCTION _require_room_for_index IS 'Fails if indexing this partition would take a disk below min_free_gb.';
