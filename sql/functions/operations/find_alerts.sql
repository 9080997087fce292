CREATE OR REPLACE FUNCTION _find_alerts(p_missing_months jsonb, p_folder jsonb)
RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT month ->> 'problem' FROM jsonb_array_elements(p_missing_months) AS month
    UNION ALL
    SELECT _forgetting_alerts()
    UNION ALL
    SELECT format('%s hours: %s, the first at %s', state, count(*), _hour_label(min(hour)))
    FROM _hours
    WHERE error IS NOT NULL
    GROUP BY state
    UNION ALL
    SELECT format('pending hours that are too old for the daily run: %s', p_folder -> 'older_pending_hours')
    WHERE p_folder -> 'older_pending_hours' > '0'
    UNION ALL
    SELECT format(
        'ignored files of hours that their feed lacks: %s, the first %s',
        p_folder -> 'ignored_but_needed_files', p_folder -> 'ignored_but_needed' ->> 0
    )
    WHERE p_folder -> 'ignored_but_needed_files' > '0'
    UNION ALL
    SELECT p_folder ->> 'error' WHERE p_folder ? 'error'
    UNION ALL
    (
        SELECT format(
            'files of the last 3 days'' loads with over 0.1%% rejected: %s, the worst %s (%s of %s records)',
            count(*) OVER (), path, rejected, read
        )
        FROM _files
        WHERE loaded_at > now() - interval '3 days' AND rejected * 1000 > read
        ORDER BY rejected::real / read DESC, path
        LIMIT 1
    );
$$;

COMMENT ON FUNCTION _find_alerts IS 'A part of status: what a monitor should report, staleness aside.';
