CREATE OR REPLACE FUNCTION _start_retirement(p_day date, p_jobs integer)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_month date := _month_of_day(p_day);
    v_span tsrange := tsrange(v_month, v_month + interval '1 month');
    v_file_ids integer[];
    v_call bigint;
BEGIN
    PERFORM _lock_out_install();
    IF EXISTS (SELECT FROM _retired_months WHERE month = v_month) THEN
        RAISE NOTICE '% is retired already', to_char(v_month, 'YYYY-MM');
        RETURN NULL;
    END IF;
    PERFORM _partition_to_retire(least(p_day, v_month));  -- To refuse an early month under its own name.
    RAISE NOTICE 'the delivered files will be the only source of the tweets of %, so each is read first',
        to_char(v_month, 'YYYY-MM');

    v_file_ids := ARRAY(SELECT _files_of_month(v_month));
    v_call := (_queue_hours('_check_for_retirement', range_merge(_hours_of_month(v_month)), TRUE, p_jobs)).call_id;
    PERFORM _refuse_retirement(v_month, gone, 'Put it back.') FROM _gone_file(v_file_ids) AS gone WHERE gone IS NOT NULL;

    UPDATE _calls SET arguments = arguments || jsonb_build_object('month', v_month) WHERE call_id = v_call;
    DELETE FROM _tasks
    WHERE call_id = v_call AND hour NOT IN (
        SELECT hour FROM _files WHERE file_id = ANY (v_file_ids)
        UNION
        SELECT hour FROM pg_temp._changed_files WHERE hour <@ v_span
    );
    -- A task without an hour looks for rows that came from no file.
    INSERT INTO _tasks (call_id, task, batch, input)
    SELECT v_call, -number, -number, to_jsonb(v_month + number - 1)
    FROM generate_series(1, upper(v_span)::date - v_month) AS number;
    RETURN v_call;
END
$$;

COMMENT ON FUNCTION _start_retirement IS
'A step of retire_month: opens the call that checks the month. NULL if it is done.';
GRANT EXECUTE ON FUNCTION _start_retirement TO geotweets_operator;
