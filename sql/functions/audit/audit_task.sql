CREATE OR REPLACE FUNCTION _audit_task(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET extra_float_digits = 1
AS $$
DECLARE
    v_call _calls := _own_call(p_call, '_audit_task');
    v_is_preview boolean := (v_call.arguments -> 'is_preview')::boolean;
    v_task _tasks := (SELECT t FROM _tasks AS t WHERE (call_id, task) = (p_call, p_task));
    v_found jsonb[];
BEGIN
    -- The task's result stays NULL. That tells _take_successor_file that its hour has yet to be reprocessed.
    DELETE FROM _findings WHERE (call_id, task) = (p_call, p_task);
    is_bad := FALSE;
    IF v_task.hour IS NULL THEN
        INSERT INTO _findings
        SELECT p_call, p_task, finding
        FROM jsonb_to_record(v_task.input) AS (since timestamp, until timestamp),
            _extra_findings(tsrange(since, until), v_is_preview) AS finding;
        RETURN;
    END IF;

    PERFORM _stage_batch(v_call, _list_batch(p_call, p_task));
    BEGIN
        IF v_is_preview THEN
            v_found := ARRAY[to_jsonb(_preview_hour(v_task.hour, p_call))];
        ELSE
            v_found := ARRAY(SELECT to_jsonb(f) FROM _hour_findings(v_task.hour, p_call) AS f);
            news := _hour_label(v_task.hour) || ' checked';
        END IF;
        RAISE SQLSTATE 'GT099';  -- Rolling back frees the hour's locks and staging.
    EXCEPTION WHEN SQLSTATE 'GT099' THEN
        NULL;
    END;
    INSERT INTO _findings SELECT p_call, p_task, unnest(v_found) || jsonb_build_object('hour', v_task.hour);
END
$$;

COMMENT ON FUNCTION _audit_task IS
'The task of a verify or a preview: notes the findings of one hour, or the extra rows of one month.';
GRANT EXECUTE ON FUNCTION _audit_task TO geotweets_operator;
