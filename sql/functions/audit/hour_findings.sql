CREATE OR REPLACE FUNCTION _hour_findings(p_hour timestamp, p_call bigint)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM _lock_hour(p_hour);
    -- The listing dates from the start of the check, so any sign of a change calls for a new one.
    PERFORM _list_files(_hour_span(p_hour))
    FROM _hours WHERE hour = p_hour AND merged_at >= (SELECT started_at FROM _calls WHERE call_id = p_call);
    RETURN QUERY SELECT * FROM _listing_findings(p_hour);

    IF NOT FOUND AND EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
        CALL merge_hour(p_hour, p_call);
        IF NOT _is_staged(p_hour) OR _relist_if_changed(p_hour) THEN
            RAISE 'its files changed during the check' USING ERRCODE = 'GT002';
        END IF;
        RETURN QUERY SELECT * FROM _log_findings(p_hour);
        RETURN QUERY SELECT * FROM _export_findings(p_hour);
        RETURN QUERY SELECT * FROM _row_findings(p_hour, p_call);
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
