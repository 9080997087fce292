CREATE OR REPLACE FUNCTION _search_hours(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_input jsonb := (_own_task(p_call, p_task, '_search_hours')).input;
    v_hours timestamp[];
    v_hour timestamp;
    v_unreadable timestamp[];
BEGIN
    PERFORM _lock_forgotten();
    -- Another call may be on the same hours. Then we wait, and find them done.
    v_hours := ARRAY(
        SELECT hour FROM _unsearched_hours
        WHERE hour IN (SELECT i.hour FROM jsonb_to_recordset(v_input) AS i (hour timestamp))
        ORDER BY hour
        FOR UPDATE
    );
    is_bad := FALSE;
    IF v_hours = '{}' THEN
        RETURN;
    END IF;

    -- A copy that lost is only in its file, and may name a user where the winner names another, or none.
    PERFORM _clear_staging();
    PERFORM _pull_files(jsonb_agg(wanted ORDER BY file_rank))
    FROM (
        SELECT
            _hour_number(hour) AS hour_number, row_number() OVER (ORDER BY f.path) AS file_rank, f.path, f.feed, hour,
            h.max_rows, f.path IN (SELECT a.path FROM _accepted_files AS a) AS accepted, FALSE AS may_give_up
        FROM _files AS f LEFT JOIN _hours AS h USING (hour)
        WHERE hour = ANY (v_hours)
    ) AS wanted
    HAVING count(*) > 0;

    -- The files speak for the export, unless they are gone or changed.
    FOR v_hour IN
        SELECT i.hour FROM jsonb_to_recordset(v_input) AS i (hour timestamp, is_doubtful boolean) WHERE i.is_doubtful
        UNION
        SELECT s.hour FROM pg_temp._fed_files AS s JOIN _files AS f USING (path)
        WHERE s.error IS NOT NULL
            OR (s.checksum = f.checksum OR (s.size, s.mtime_ns) = (f.size, f.mtime_ns)) IS NOT TRUE
    LOOP
        BEGIN
            PERFORM _feed_exports(v_hour);
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            v_hours := array_remove(v_hours, v_hour);
            news := _fail_task(p_call, p_task, SQLERRM);
            is_bad := TRUE;
        END;
    END LOOP;

    -- Nothing stored names the users of such an hour. Only its ids remain, by which subset finds the records.
    v_unreadable := ARRAY(
        SELECT DISTINCT s.hour FROM pg_temp._fed_files AS s JOIN _files AS f USING (path)
        WHERE s.error IS NOT NULL AND f.kept + f.duplicate > 0
            AND date_trunc('month', s.hour) IN (SELECT month FROM _retired_months)
    );
    IF v_unreadable <> '{}' AND NOT is_bad THEN
        SELECT _task_news(p_call, p_task, format(
            'retired hours that have neither readable files nor an export: %s, from %s; '
            'once their files are back, forget the users again', count(*), _hour_label(min(hour))
        ))
        INTO news
        FROM (SELECT unnest(v_unreadable) EXCEPT SELECT hour FROM _examine_exports(v_unreadable)) AS unseen (hour)
        HAVING count(*) > 0;
        is_bad := FOUND;
    END IF;

    PERFORM _list_tweets(array_agg(message_id), request)
    FROM _fed_by_forgotten_users(p_only_staged => FALSE) JOIN _requests_to_forget USING (request)
    WHERE finished_at IS NULL
    GROUP BY request;
    TRUNCATE pg_temp._fed_rows;
    PERFORM _clear_staging();

    DELETE FROM _unsearched_hours WHERE hour = ANY (v_hours);
    IF NOT is_bad THEN
        news := _task_news(p_call, p_task, 'searched the files from ' || _hour_label(v_hours[1]));
    END IF;
END
$$;

COMMENT ON FUNCTION _search_hours IS 'A task of forgetting: reads some hours, and lists their tweets by the new users.';
GRANT EXECUTE ON FUNCTION _search_hours TO geotweets_operator;
