-- With the caller's rights, since only the caller may read the old table.
CREATE OR REPLACE FUNCTION _import_task(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_call _calls := _own_call(p_call);
    v_source text := v_call.arguments ->> 'source';
    v_lowest bigint;
    v_highest bigint;
    v_rows bigint;
BEGIN
    SELECT (input -> 'lowest')::bigint, (input -> 'highest')::bigint INTO STRICT v_lowest, v_highest
    FROM _tasks WHERE (call_id, task) = (p_call, p_task);
    v_rows := _stage_old_rows(v_call, v_lowest, v_highest);
    PERFORM _import_staged(v_source);

    UPDATE _tasks SET result = to_jsonb(v_rows) WHERE (call_id, task) = (p_call, p_task);
    DELETE FROM _import_pieces WHERE call_id = p_call AND lowest BETWEEN v_lowest AND v_highest;
    -- Tasks end out of order, so a new start may repeat a few. That changes nothing.
    UPDATE _imports
    SET resume_after = greatest(resume_after, (SELECT min(lowest) - 1 FROM _import_pieces WHERE call_id = p_call))
    WHERE source = v_source;
    news := format('imported tweets %s to %s; rows: %s', v_lowest, v_highest, v_rows);
    is_bad := FALSE;
END
$$;

COMMENT ON FUNCTION _import_task IS 'The task of import_table: copies one range of ids.';
