CREATE OR REPLACE FUNCTION _try_hour(
    p_hour timestamp, p_reprocess boolean, p_changed boolean, OUT news text, OUT is_bad boolean
)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_state text;
    v_hint text;
BEGIN
    CALL promote_hour(p_hour, p_reprocess);
    is_bad := FALSE;
    SELECT format(
        '%s %s: %s read = %s kept + %s duplicate + %s rejected; %s added, %s changed, %s removed (%s s)',
        _hour_label(hour), state, read, kept, duplicate, rejected, added, changed, removed, round(seconds::numeric, 1)
    )
    INTO news
    FROM hour_status
    WHERE hour = p_hour AND merged_at >= now();
EXCEPTION WHEN OTHERS THEN
    -- Whatever went wrong, it is undone, and must not stop the other hours.
    GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
    v_hint := coalesce(nullif(v_hint, ''), 'Remove the cause, and run the hour again.');
    v_state := CASE SQLSTATE WHEN 'GT003' THEN 'held' ELSE 'failed' END;
    INSERT INTO pg_temp.unfinished VALUES (p_hour, v_state, SQLERRM, v_hint);

    -- A reprocess that fails on unchanged files leaves the hour as finished as it was.
    IF p_changed THEN
        INSERT INTO _hours (hour, state, error, hint, attempted_at)
        VALUES (p_hour, v_state, SQLERRM, v_hint, clock_timestamp())
        ON CONFLICT (hour) DO UPDATE
        SET state = excluded.state, error = excluded.error, hint = excluded.hint, attempted_at = excluded.attempted_at;
    END IF;
    is_bad := TRUE;
    news := _for_client(format('%s %s: %s', _hour_label(p_hour), v_state, SQLERRM));
END
$$;

COMMENT ON FUNCTION _try_hour IS 'Promotes an hour or records why not, and puts the outcome in one line.';
