-- An hour that has no files.

-- An unfinished hour whose files are gone stays so, until a reprocess clears it.
CREATE OR REPLACE FUNCTION _settle_empty_hour(p_hour timestamp, p_reprocess boolean)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_last _hours := (SELECT h FROM _hours AS h WHERE hour = p_hour);
    v_withdraws boolean := p_reprocess AND EXISTS (SELECT FROM _files WHERE hour = p_hour AND _is_hidden(path));
BEGIN
    IF v_last.error IS NULL AND NOT v_withdraws THEN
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

    PERFORM _erase_forgotten_and_plan(p_hour);
    PERFORM _note_retired_tweets(p_hour);
    PERFORM _note_changes();
    PERFORM _apply_changes();
    DELETE FROM _files WHERE hour = p_hour;
    DELETE FROM _hours WHERE hour = p_hour;
    DELETE FROM _owed_exports WHERE hour = p_hour;
    INSERT INTO _history (action, hour, state, added, changed, removed, detail, pid)
    SELECT
        'reprocess', p_hour, 'cleared', added, changed, removed,
        CASE
            WHEN v_withdraws THEN format('its files no longer count; %s changed, %s removed', changed, removed)
            ELSE 'it has no files and no tweets'
        END,
        coalesce((_current_job()).pid, pg_backend_pid())
    FROM pg_temp._change_counts;
    PERFORM _unstage_hour();
    PERFORM _publish_unless_changed('outdate', p_hour, '[]') WHERE v_withdraws;
END
$$;
