CREATE OR REPLACE FUNCTION _start_run(p_span tsrange, p_reprocess boolean, p_jobs integer)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_call _calls := _queue_hours('_run_hour', p_span, p_reprocess, p_jobs);
    v_found record;
BEGIN
    PERFORM _sweep_drafts(_require_export_folder());
    INSERT INTO _used_feeds SELECT DISTINCT feed FROM pg_temp._listing WHERE hour IS NOT NULL ON CONFLICT DO NOTHING;
    PERFORM _weigh_tasks(v_call.call_id);

    SELECT
        count(hour) AS files,
        count(path) - count(hour) AS ignored,
        min(path) FILTER (WHERE hour IS NULL) AS example,
        min(feed) FILTER (WHERE absence = 'missing') AS absent
    INTO v_found
    FROM pg_temp._listing;

    IF v_found.absent IS NOT NULL THEN
        RAISE WARNING 'the data folder has no %/', v_found.absent;
    END IF;
    IF v_found.ignored > 0 THEN
        RAISE NOTICE 'files ignored for their names: %, such as %', v_found.ignored, _for_client(v_found.example);
    END IF;
    IF v_found.files = 0 THEN
        RAISE NOTICE 'no files %', CASE
            WHEN p_span = _day_span(NULL, NULL) THEN 'in the data folder'
            ELSE format('from %s to %s', _hour_label(lower(p_span)), _hour_label(upper(p_span) - interval '1 hour'))
        END;
    ELSIF NOT EXISTS (SELECT FROM _tasks WHERE call_id = v_call.call_id) THEN
        RAISE NOTICE 'nothing new: all % files are loaded', v_found.files;
    END IF;
    RETURN v_call.call_id;
END
$$;

COMMENT ON FUNCTION _start_run IS 'A step of _run_hours: finds the work, and tells of anything odd.';
GRANT EXECUTE ON FUNCTION _start_run TO geotweets_operator;
