CREATE OR REPLACE FUNCTION _claim_next_hour()
RETURNS timestamp
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_first timestamp := (SELECT min(hour) FROM pg_temp.queue);
    v_hour timestamp := v_first;
BEGIN
    WHILE v_hour IS NOT NULL LOOP
        IF _lock_hour(v_hour, p_wait => FALSE) THEN
            RETURN v_hour;
        END IF;
        v_hour := (SELECT min(hour) FROM pg_temp.queue WHERE hour > v_hour);
    END LOOP;

    -- Others have all that is left. Wait, because only their outcome tells whether we succeeded.
    IF v_first IS NOT NULL THEN
        PERFORM _lock_hour(v_first);
    END IF;
    RETURN v_first;
END
$$;

COMMENT ON FUNCTION _claim_next_hour IS 'Locks the earliest queued hour that no other connection is on.';
