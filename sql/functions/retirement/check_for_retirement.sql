CREATE OR REPLACE FUNCTION _check_for_retirement(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET extra_float_digits = 1
AS $$
DECLARE
    v_call _calls := _own_call(p_call, '_check_for_retirement');
    v_month date := (v_call.arguments ->> 'month')::date;
    v_task _tasks := (SELECT t FROM _tasks AS t WHERE (call_id, task) = (p_call, p_task));
    v_day date;
    v_result jsonb := jsonb_build_object();
BEGIN
    IF v_task.hour IS NULL THEN
        v_day := (v_task.input ->> 0)::date;
        PERFORM _refuse_retirement(
            v_month,
            format('tweet %s came from no file', id),
            format('Save such rows elsewhere. Then CALL %I.reprocess(%L) removes them.', current_schema(), v_day)
        )
        FROM _extra_rows(_day_span(v_day, v_day)) AS id;
    ELSE
        PERFORM _stage_batch(v_call, _list_batch(p_call, p_task)) WHERE v_task.input IS NOT NULL;
        v_result := _vouch_for_hour(v_call, v_task);
        SELECT format('%s checked (%s/%s)', _hour_label(v_task.hour), count(result) + 1, count(*)) INTO news
        FROM _tasks WHERE call_id = p_call AND hour IS NOT NULL;
    END IF;
    is_bad := FALSE;
    UPDATE _tasks SET result = v_result WHERE (call_id, task) = (p_call, p_task);
END
$$;

COMMENT ON FUNCTION _check_for_retirement IS
'The task of retire_month: fails unless the files can give these rows again.';
GRANT EXECUTE ON FUNCTION _check_for_retirement TO geotweets_operator;
