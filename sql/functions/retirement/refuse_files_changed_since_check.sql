CREATE OR REPLACE FUNCTION _refuse_files_changed_since_check(p_call bigint, p_month date)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM _clear_staging();
    PERFORM _list_files(range_merge(_hours_of_month(p_month)));
    PERFORM _refuse_retirement(
        p_month, format('%s has changed or gone since it was checked', seen.path), 'Run its day, and call again.'
    )
    FROM _tasks AS t, jsonb_to_recordset(t.result -> 'files') AS seen (path text, size bigint, mtime_ns bigint)
    WHERE t.call_id = p_call
        AND NOT EXISTS (
            SELECT FROM pg_temp._listing AS l
            WHERE (l.hour, l.path, l.size, l.mtime_ns) = (t.hour, seen.path, seen.size, seen.mtime_ns)
        )
        -- An hour that was loaded again meanwhile gets another check.
        AND t.result -> 'file_ids' @> to_jsonb(ARRAY(SELECT file_id FROM _files AS f WHERE f.hour = t.hour))
        AND t.hour <@ (SELECT _hours_of_month(p_month));
END
$$;

COMMENT ON FUNCTION _refuse_files_changed_since_check IS 'The check may take hours, so the files get a last look.';
