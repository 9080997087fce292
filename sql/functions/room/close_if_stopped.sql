CREATE OR REPLACE FUNCTION _close_if_stopped(p_call bigint, OUT message text, OUT hint text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_call _calls := _own_call(p_call);
    v_unfinished record;
BEGIN
    SELECT
        format(
            'stopped with %s of %s %s left: %s', count(*), (SELECT count(*) FROM _tasks WHERE call_id = p_call),
            CASE WHEN count(hour) > 0 THEN 'hours' ELSE 'tasks' END, v_call.stopped_because
        ) || concat(
            '. The rest needs about ' || pg_size_pretty(sum(coalesce(db_growth, db_bytes))) || ' in the database',
            ' and ' || pg_size_pretty(nullif(sum(coalesce(export_growth, export_bytes)), 0)) || ' for exports'
        )
    INTO message
    FROM _tasks
    WHERE call_id = p_call AND result IS NULL AND v_call.stopped_because IS NOT NULL
    HAVING count(*) > 0;

    IF message IS NOT NULL THEN
        INSERT INTO _history (action, detail, hint) VALUES ('stop', message, v_call.stop_hint);
        v_unfinished := _finish_run(p_call);
        message := concat_ws(chr(10), _for_client(message), v_unfinished.message);
        hint := concat_ws(chr(10), v_call.stop_hint, v_unfinished.hint);
    END IF;
END
$$;

COMMENT ON FUNCTION _close_if_stopped IS 'Closes a call that stopped with tasks left, and words its error.';
GRANT EXECUTE ON FUNCTION _close_if_stopped TO geotweets_operator;
