CREATE OR REPLACE FUNCTION _begin_forgetting()
RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_newest integer;
BEGIN
    PERFORM _lock_out_install();
    v_newest := (SELECT max(request) FROM _requests_to_forget WHERE finished_at IS NULL);
    IF v_newest IS NULL AND (EXISTS (SELECT FROM _erasures) OR EXISTS (SELECT FROM _unscrubbed_hours)) THEN
        RETURN 0;
    END IF;
    RETURN v_newest;
END
$$;

COMMENT ON FUNCTION _begin_forgetting IS
'A step of forgetting: the newest open request, 0 if only loads have left work, and NULL if there is none.';
GRANT EXECUTE ON FUNCTION _begin_forgetting TO geotweets_operator;
