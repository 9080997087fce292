CREATE OR REPLACE FUNCTION status(
    p_max_age interval DEFAULT '72 hours', p_days integer DEFAULT 14, p_last_day date DEFAULT NULL
)
RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET timezone = 'UTC'
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_now timestamp := now() AT TIME ZONE 'UTC';
    v_newest_sbg timestamp := _newest_hour('sbg');
    v_newest_cga timestamp := _newest_hour('cga');
    v_newest timestamp := greatest(v_newest_sbg, v_newest_cga);
    v_last_day date := coalesce(p_last_day, (SELECT max(hour) FROM _hours WHERE hour < v_now), v_now);
    -- Days before the archive began would look like an outage.
    v_first_day date := greatest(v_last_day - p_days + 1, least((SELECT min(hour) FROM _hours), v_last_day));
    v_seen record := _look_around();
    v_alerts jsonb := to_jsonb(ARRAY(
        SELECT a FROM _find_alerts(p_max_age, v_seen.is_locked, v_seen.missing_months, v_seen.folder) AS a
    ));
BEGIN
    RETURN jsonb_build_object(
        'alerts', jsonb_path_query_array(v_alerts, '$[*].message'),
        'alert_details', v_alerts,
        'last_good_run', (
            SELECT ended_at AT TIME ZONE 'UTC' FROM _runs
            WHERE ended_at IS NOT NULL AND error IS NULL
            ORDER BY job_id DESC
            LIMIT 1
        ),
        'oldest_open_erasure', (
            SELECT min(asked_at) AT TIME ZONE 'UTC' FROM _requests_to_forget WHERE finished_at IS NULL
        ),
        'newest_hour', v_newest,
        'newest_sbg_hour', v_newest_sbg,
        'newest_cga_hour', v_newest_cga,
        'age_hours', trunc(extract(EPOCH FROM v_now - v_newest) / 3600 - 1),
        'recent_gap_hours', (SELECT count(*) FROM _recent_gaps(p_max_age)),
        'hours', (
            SELECT coalesce(jsonb_object_agg(state, hours), '{}')
            FROM (SELECT state, count(*) AS hours FROM _hour_states GROUP BY state) AS states
        ),
        'schedule', (SELECT to_jsonb(s) - 'since' FROM schedule AS s),
        'running', ARRAY(SELECT to_jsonb(r) FROM running_hours AS r ORDER BY hour),
        'calls', ARRAY(SELECT to_jsonb(p) FROM _progress() AS p),
        'waiting', ARRAY(SELECT to_jsonb(b) FROM _blockers() AS b),
        'coverage', ARRAY(
            SELECT jsonb_build_object('day', hour::date, 'hours', array_agg(state ORDER BY hour))
            FROM _coverage(
                v_first_day, v_last_day, ARRAY(SELECT jsonb_array_elements_text(v_seen.folder -> 'unloaded')::timestamp)
            )
            WHERE NOT v_seen.is_locked
            GROUP BY hour::date
            ORDER BY hour::date
        ),
        'missing_months', v_seen.missing_months,
        'unindexed_months', CASE WHEN v_seen.is_locked THEN '{}' ELSE _unindexed_months() END,
        'unfinished', ARRAY(
            SELECT jsonb_build_object('hour', hour, 'state', state, 'error', error, 'hint', hint)
            FROM _hours
            WHERE error IS NOT NULL
            ORDER BY hour
        ),
        'reject_reasons', ARRAY(
            SELECT jsonb_build_object('cause', cause, 'records', count(*), 'files', count(DISTINCT file_id))
            -- A long archive has millions, so these are of the files that were loaded last.
            FROM (SELECT file_id FROM _files WHERE rejected > 0 ORDER BY loaded_at DESC LIMIT 200) AS f,
                LATERAL (SELECT cause FROM _bad_records WHERE file_id = f.file_id AND outcome = 'rejected') AS b
            GROUP BY cause
            ORDER BY count(*) DESC, cause
            LIMIT 5
        ),
        'folder', v_seen.folder - 'unloaded'
    );
END
$$;

COMMENT ON FUNCTION status IS 'The archive at a glance. All is well when its alerts are empty.';
GRANT EXECUTE ON FUNCTION status TO geotweets_reader;
