CREATE OR REPLACE FUNCTION _set_imports_aside()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_temp._rivals WHERE is_imported) THEN
        INSERT INTO _displaced_imports
        SELECT * FROM _stored_rows(ARRAY(
            SELECT message_id FROM pg_temp._changes JOIN pg_temp._rivals USING (message_id) WHERE is_imported
        ))
        ON CONFLICT DO NOTHING;
        DELETE FROM _displaced_imports AS d USING pg_temp._rivals AS r
        WHERE r.message_id = d.message_id AND r.we_won AND NOT r.we_win;
    END IF;
END
$$;

COMMENT ON FUNCTION _set_imports_aside IS
'Where imports meet a write: keeps an imported row from when it is first overwritten until it wins again.';
