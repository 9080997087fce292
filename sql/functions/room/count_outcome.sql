CREATE OR REPLACE FUNCTION _count_outcome(p_call bigint, p_has_failed boolean)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    UPDATE _calls SET failures_in_a_row = CASE WHEN p_has_failed THEN failures_in_a_row + 1 ELSE 0 END
    WHERE call_id = p_call AND (p_has_failed OR failures_in_a_row > 0);
    IF p_has_failed THEN
        UPDATE _calls
        SET
            stopped_because = format('%s hours in a row failed for a cause that is not their files''', failures_in_a_row),
            stop_hint = 'Remove the cause, and call again. Finished work stays.'
        WHERE call_id = p_call AND failures_in_a_row >= 20 AND stopped_because IS NULL;
    END IF;
END
$$;

COMMENT ON FUNCTION _count_outcome IS
'Stops a call whose tasks keep failing, on whichever connections. Leave out a task that its own input failed.';
