CREATE OR REPLACE FUNCTION _sweep_drafts(p_hours timestamp[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_hour timestamp;
BEGIN
    FOREACH v_hour IN ARRAY p_hours LOOP
        IF _lock_hour(v_hour, p_wait => FALSE) THEN
            PERFORM _discard_draft(v_hour);
        END IF;
    END LOOP;
END
$$;

COMMENT ON FUNCTION _sweep_drafts IS 'Removes the drafts that ended backends have left: those whose hour nobody holds.';
