CREATE OR REPLACE FUNCTION _relay(p_line text)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_said jsonb := CASE WHEN starts_with(p_line, '{') THEN p_line::jsonb END;  -- The rest is filler.
    v_message text := _for_client(v_said ->> 'message');
BEGIN
    IF v_said ->> 'level' = 'NOTICE' THEN
        RAISE NOTICE '%', v_message;
    ELSIF v_said ->> 'level' = 'WARNING' THEN
        RAISE WARNING '%', v_message;
    ELSIF v_said ->> 'level' = 'ERROR' THEN
        RAISE '%', v_message USING
            ERRCODE = v_said ->> 'code',
            HINT = coalesce(_for_client(v_said ->> 'hint'), 'Finished work stays. Call again for the rest.');
    END IF;
    RETURN v_said ->> 'level' = 'UNREACHABLE';
END
$$;

COMMENT ON FUNCTION _relay IS 'Passes on a worker''s notice or error at once. True if no worker could connect.';
