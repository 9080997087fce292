CREATE OR REPLACE FUNCTION _run_hour(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_call _calls := _own_call(p_call, '_run_hour');
    v_task _tasks := _list_batch(p_call, p_task);
    v_attempt _history;
BEGIN
    -- An hour that another call is on goes last. Then we wait, because only its outcome tells ours.
    IF NOT _lock_hour(v_task.hour, p_wait => v_task.was_postponed) THEN
        PERFORM _postpone_task(v_task);
        RETURN;
    END IF;

    IF _is_due(v_call, v_task.hour) THEN
        PERFORM _stage_batch(v_call, v_task);
        v_attempt := _try_hour(v_call, v_task.hour);
        is_bad := v_attempt.state IN ('failed', 'held');
        news := CASE WHEN v_attempt.entry IS NOT NULL THEN
            _for_client(_hour_news(v_attempt.hour, v_attempt.state, v_attempt.detail))
        END;
    ELSE
        SELECT state, error, hint INTO v_attempt.state, v_attempt.detail, v_attempt.hint
        FROM _hours WHERE hour = v_task.hour;
    END IF;
    UPDATE _tasks SET result = to_jsonb(v_attempt) WHERE (call_id, task) = (p_call, p_task);
END
$$;

COMMENT ON FUNCTION _run_hour IS 'The task of a run: loads one hour, unless another call has dealt with it.';
GRANT EXECUTE ON FUNCTION _run_hour TO geotweets_operator;
