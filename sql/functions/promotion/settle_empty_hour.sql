CREATE OR REPLACE FUNCTION _settle_empty_hour(p_hour timestamp, p_reprocess boolean, p_call bigint)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_last _hours := (SELECT h FROM _hours AS h WHERE hour = p_hour);
BEGIN
    IF p_reprocess AND EXISTS (SELECT FROM _files WHERE hour = p_hour AND _is_hidden(path)) THEN
        PERFORM _withdraw_hour(p_hour, p_call);
        RETURN;
    ELSIF v_last.error IS NULL THEN
        RETURN;
    ELSIF NOT p_reprocess THEN
        -- They may lie on a disk that is not mounted, so their going mends nothing.
        RAISE 'its files are gone, and their last version was never loaded' USING
            ERRCODE = CASE v_last.state WHEN 'held' THEN 'GT003' ELSE 'GT002' END,
            HINT = format(
                'Put sound ones back, or CALL %I.reprocess_hour(%L) to give the hour up.',
                current_schema(), _hour_label(p_hour)
            );
    END IF;
    DELETE FROM _files WHERE hour = p_hour;
    DELETE FROM _hours WHERE hour = p_hour;
    INSERT INTO _history (action, hour, state, detail, pid)
    VALUES ('reprocess', p_hour, 'cleared', 'it has no files and no tweets', _caller_pid(p_call));
END
$$;

COMMENT ON FUNCTION _settle_empty_hour IS
'An unfinished hour whose files are gone stays so, until a reprocess clears it.';
