CREATE OR REPLACE FUNCTION _owns_temp(p_name name)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_owner oid := (SELECT relowner FROM pg_class WHERE oid = to_regclass('pg_temp.' || p_name));
BEGIN
    -- A table that the caller made could have a trigger, which would run with our rights.
    IF v_owner <> current_user::regrole THEN
        RAISE 'relation "%" already exists in this connection, and geotweets needs the name', p_name
            USING ERRCODE = 'duplicate_table', HINT = 'Drop that temporary table, or connect again.';
    END IF;
    RETURN v_owner IS NOT NULL;
END
$$;

COMMENT ON FUNCTION _owns_temp IS 'Whether we have made this temporary table or view. Fails if the caller has.';
