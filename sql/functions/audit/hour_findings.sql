CREATE OR REPLACE FUNCTION _hour_findings(p_hour timestamp, p_call bigint)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_found jsonb[];
BEGIN
    PERFORM _lock_hour(p_hour);
    -- The listing dates from the start of the check, so any sign of a change calls for a new one.
    PERFORM _list_files(_hour_span(p_hour))
    FROM _hours WHERE hour = p_hour AND merged_at >= (SELECT started_at FROM _calls WHERE call_id = p_call);
    RETURN QUERY SELECT * FROM _listing_findings(p_hour);

    IF NOT FOUND AND EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
        CALL merge_hour(p_hour, p_call);
        IF NOT _is_staged(p_hour) THEN
            RAISE 'its files changed during the check' USING ERRCODE = 'GT002';
        END IF;
        -- In this order, since the last adds rows of other hours to the staging.
        v_found := ARRAY(SELECT to_jsonb(f) FROM _log_findings(p_hour) AS f);
        v_found := v_found || ARRAY(SELECT to_jsonb(f) FROM _export_findings(p_hour) AS f);
        v_found := v_found || ARRAY(SELECT to_jsonb(f) FROM _row_findings(p_hour, p_call) AS f);
        -- A second look at the files starts a program, so it is only for an hour that seems damaged.
        IF v_found <> '{}' AND _relist_if_changed(p_hour) THEN
            RAISE 'its files changed during the check' USING ERRCODE = 'GT002';
        END IF;
        RETURN QUERY SELECT f ->> 'problem', f ->> 'subject', f ->> 'detail' FROM unnest(v_found) AS f;
    END IF;
EXCEPTION WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT003' THEN
    PERFORM _list_files(_hour_span(p_hour));
    RETURN QUERY SELECT * FROM _listing_findings(p_hour);
    IF NOT FOUND THEN
        RETURN QUERY SELECT 'unreadable', _hour_label(p_hour), SQLERRM;
    END IF;
END
$$;

COMMENT ON FUNCTION _hour_findings IS 'Reads one hour again, and compares it with all that was made from it.';
