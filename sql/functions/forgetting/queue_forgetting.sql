CREATE OR REPLACE FUNCTION _queue_forgetting(p_step name, p_jobs integer)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    -- Noted before the tasks are, since the stage counts only for requests that have the earlier ones behind them.
    v_due jsonb := (
        SELECT coalesce(jsonb_object_agg(request, stages_done + 1), '{}') FROM _requests_to_forget
        WHERE (_stages_of_forgetting())[stages_done + 1] = p_step
    );
    v_call bigint := (_open_call(p_step, p_jobs, jsonb_build_object('stage_of_request', v_due))).call_id;
    v_open_users boolean := EXISTS (SELECT FROM _requests_to_forget WHERE finished_at IS NULL AND user_ids > 0);
BEGIN
    CASE p_step
        WHEN '_search_partition' THEN
            INSERT INTO _tasks (call_id, task, batch, input)
            SELECT
                v_call, row_number() OVER by_id, row_number() OVER by_id,
                jsonb_build_object('lowest', lower(ids), 'highest', coalesce(upper(ids) - 1, 9223372036854775807))
            FROM (
                SELECT ids FROM _partitions()
                UNION
                SELECT int8range(lowest, highest, '[]') FROM missing_months(), _month_ids(month) WHERE state = 'detached'
            ) AS months
            WHERE EXISTS (SELECT FROM _requests_to_forget WHERE stages_done = 0 AND user_ids > 0)
            WINDOW by_id AS (ORDER BY ids);
        WHEN '_search_hours' THEN
            PERFORM _queue_search(v_call) WHERE v_open_users;
        WHEN '_erase_portion' THEN
            -- An hour that went by the lists before these ids were on them must finish first.
            IF EXISTS (SELECT FROM _erasures WHERE removed IS NULL) THEN
                PERFORM _lock_forgotten(p_alone => TRUE);
                INSERT INTO _tasks (call_id, task, batch, input)
                SELECT
                    v_call,
                    row_number() OVER in_order,
                    -- What loads have left is nearly always no work, and not worth starting workers for.
                    row_number() OVER in_order / CASE WHEN request IS NULL THEN 1000 ELSE 1 END,
                    to_jsonb(erasure)
                FROM _erasures
                WHERE removed IS NULL
                WINDOW in_order AS (ORDER BY erasure);
            END IF;
        WHEN '_scrub_hour' THEN
            PERFORM _queue_scrubbing(v_call);
    END CASE;
    RETURN v_call;
END
$$;

COMMENT ON FUNCTION _queue_forgetting IS
'A step of forgetting: opens a call with the tasks that are left for one stage.';
GRANT EXECUTE ON FUNCTION _queue_forgetting TO geotweets_operator;
