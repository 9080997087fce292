CREATE OR REPLACE FUNCTION _withdraw_hour(p_hour timestamp, p_call bigint)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM _find_rivals(p_hour);
    PERFORM _stage_successors(p_hour, p_call);
    PERFORM _plan_changes(p_hour);
    PERFORM _apply_changes();

    DELETE FROM _files WHERE hour = p_hour;
    DELETE FROM _hours WHERE hour = p_hour;
    DELETE FROM _owed_exports WHERE hour = p_hour;
    INSERT INTO _history (action, hour, state, added, changed, removed, detail, pid)
    SELECT
        'reprocess', p_hour, 'cleared', added, changed, removed,
        format('its files no longer count; %s changed, %s removed', changed, removed), _caller_pid(p_call)
    FROM _count_changes();
    PERFORM _unstage_hour();
    PERFORM _publish_if_unchanged(p_hour, 'outdate', '[]');
END
$$;

COMMENT ON FUNCTION _withdraw_hour IS 'Takes out an hour none of whose files counts any longer, with its tweets.';
