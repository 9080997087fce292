CREATE OR REPLACE FUNCTION _scrub_hour(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_task _tasks := _own_task(p_call, p_task, '_scrub_hour');
    v_is_doubtful boolean := v_task.input::boolean;
    v_ids bigint[];
    v_started timestamptz;
BEGIN
    PERFORM _lock_hour(v_task.hour);
    WITH blanked AS (
        UPDATE _bad_records AS b SET detail = 'forgotten', raw = ''
        FROM _files AS f
        WHERE f.hour = v_task.hour AND b.file_id = f.file_id
            AND CASE WHEN f.hour = v_task.hour AND b.file_id = f.file_id THEN _names_forgotten(b.raw) END
        RETURNING f.path
    )
    INSERT INTO _holding_files
    SELECT DISTINCT request, path FROM blanked, _requests_to_forget WHERE finished_at IS NULL;

    is_bad := FALSE;
    BEGIN
        WITH taken AS (DELETE FROM _unscrubbed_hours WHERE hour = v_task.hour RETURNING ids)
        SELECT ARRAY(SELECT unnest(ids) FROM taken) INTO v_ids;
        IF v_is_doubtful THEN
            PERFORM _clear_staging();
            PERFORM _feed_exports(v_task.hour);
            v_ids := _listed_tweets(ARRAY(SELECT message_id FROM pg_temp._fed_rows));
            TRUNCATE pg_temp._fed_rows;
        ELSIF v_ids = '{}' THEN
            RETURN;
        END IF;

        v_started := clock_timestamp();
        PERFORM _filter_exports(v_task.hour, v_ids);
        UPDATE _hours SET filtered_during = tstzrange(v_started, greatest(v_started, clock_timestamp()))
        WHERE hour = v_task.hour AND NOT v_is_doubtful;
        news := _task_news(p_call, p_task, format('the exports of %s are clean', _hour_label(v_task.hour)));
    EXCEPTION WHEN SQLSTATE 'GT004' THEN
        -- One file that cannot be rewritten must not keep the tweets in all the others.
        news := _fail_task(p_call, p_task, SQLERRM);
        is_bad := TRUE;
    END;
END
$$;

COMMENT ON FUNCTION _scrub_hour IS
'A task of forgetting: takes what is forgotten out of an hour''s rejects and exports.';
GRANT EXECUTE ON FUNCTION _scrub_hour TO geotweets_operator;
