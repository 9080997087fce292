CREATE OR REPLACE FUNCTION _refuse_retirement(p_month date, p_cause text, p_hint text)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    RAISE 'cannot retire %: %', to_char(p_month, 'YYYY-MM'), _for_client(p_cause)
        USING ERRCODE = 'object_not_in_prerequisite_state', HINT = _for_client(p_hint);
END
$$;

COMMENT ON FUNCTION _refuse_retirement IS 'Ends retire_month, which until its last step has changed nothing.';
