CREATE OR REPLACE FUNCTION _has_stopped(p_call bigint)
RETURNS boolean
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT (_own_call(p_call)).stopped_because IS NOT NULL;
$$;

COMMENT ON FUNCTION _has_stopped IS 'Whether a call should begin no further task.';
GRANT EXECUTE ON FUNCTION _has_stopped TO geotweets_operator;
