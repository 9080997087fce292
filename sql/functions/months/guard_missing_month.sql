CREATE OR REPLACE FUNCTION _guard_missing_month(p_month date, p_may_refill boolean)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_state text;
    v_file_ids integer[];
BEGIN
    SELECT state, file_ids INTO v_state, v_file_ids FROM _month_state(p_month);
    IF v_state IS NULL OR v_state = 'partly restored' THEN
        RETURN;
    ELSIF v_state IN ('detached', 'retired') OR NOT p_may_refill THEN
        RAISE 'the partition for the tweets of % was %', to_char(p_month, 'YYYY-MM'), v_state
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = _way_back(p_month, v_state, v_file_ids);
    END IF;
    -- With its first row, the month would look whole again.
    INSERT INTO _refills SELECT p_month, file_id, loaded_at FROM _files WHERE file_id IN (SELECT unnest(v_file_ids));
END
$$;

COMMENT ON FUNCTION _guard_missing_month IS
'Refuses to write into a missing month, or else notes the files that it waits for.';
