CREATE OR REPLACE FUNCTION _names_forgotten(p_raw bytea)
RETURNS boolean
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    -- Neither the escapes of odd bytes nor dates and times are ids.
    v_text text := regexp_replace(
        encode(p_raw, 'escape'), '\\\\|\\[0-7]{3}|\m\d{4}-\d\d-\d\d\M|\m\d\d:\d\d:\d\d\M', ' ', 'g'
    );
    v_number text;
    v_id text;
BEGIN
    FOR v_number IN SELECT (regexp_matches(v_text, '[0-9]+(?:[.][0-9]+)?(?:[eE][+]?[0-9]{1,2}\M)?', 'g'))[1] LOOP
        v_id := _plain_id(v_number);
        CONTINUE WHEN v_id !~ '^[0-9]{1,19}$';
        CONTINUE WHEN v_id::numeric > 9223372036854775807;
        IF EXISTS (SELECT FROM _forgotten_users WHERE user_id = v_id) OR EXISTS (
            SELECT FROM _forgotten_tweets
            WHERE bucket = _id_bucket(v_id::bigint) AND CASE
                -- A record is rejected if its own id was rounded, and it is that tweet all the same.
                WHEN v_number ~* 'e' THEN v_id::float8 = ANY (ids::float8[])
                ELSE v_id::bigint = ANY (ids)
            END
        ) THEN
            RETURN TRUE;
        END IF;
    END LOOP;
    RETURN FALSE;
END
$$;

COMMENT ON FUNCTION _names_forgotten IS 'Whether some bytes hold the whole id of a forgotten tweet or user.';
