-- What `geotweets redact` asks: whether it may run, which files it may copy, and what to leave out of each.

-- The requests that the copies follow. Fails unless this archive's word on the data folder is final.
CREATE OR REPLACE FUNCTION _requests_to_redact()
RETURNS SETOF text
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_reason record;
BEGIN
    FOR v_reason IN
        SELECT message, fix FROM _ledger_alerts(p_may_look => TRUE) WHERE code NOT IN ('no_ledger', 'lost_requests')
        UNION ALL
        SELECT message, fix FROM _forgetting_alerts()
        UNION ALL
        SELECT
            'this database is a copy that was given a folder of its own, so its requests may be trials',
            'Redact in the original. If this one has replaced it: UPDATE settings SET former_archive_ids = ''{}''. '
            'Earlier Parquet copies must then be made again.'
        FROM settings WHERE former_archive_ids <> '{}'
        UNION ALL
        SELECT
            format('schema %s loads from this data folder, and lacks request %s', other, request),
            format('Make it there too, with `geotweets --schema %s forget`, or drop its data.', other)
        FROM _requests_to_forget, _schemas_lacking(request) AS other WHERE _shares_data_folder(other)
    LOOP
        RAISE 'nothing was redacted: %', v_reason.message USING ERRCODE = 'GT004', HINT = v_reason.fix;
    END LOOP;
    RETURN QUERY SELECT _request_label(r) FROM _requests_to_forget AS r ORDER BY request;
END
$$;

-- The delivered files that hold something forgotten, or that nobody has searched. One with a doubt gets no copy.
CREATE OR REPLACE FUNCTION _files_to_redact()
RETURNS TABLE (path text, doubt text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET work_mem = '64MB'
AS $$
#variable_conflict use_column
BEGIN
    PERFORM _prepare_staging();
    PERFORM _list_files(_day_span(NULL, NULL));
    RETURN QUERY
    WITH pending AS (SELECT hour, path FROM _pending()),
    unsearched AS (
        SELECT hour FROM _unnoted_hours
        WHERE EXISTS (TABLE _forgotten_users) AND date_trunc('month', hour) IN (SELECT month FROM missing_months())
    ),
    incomplete AS (SELECT f.hour FROM _files AS f LEFT JOIN pg_temp._listing AS l USING (path) WHERE l.path IS NULL),
    unloadable AS (
        SELECT hour FROM _files
        WHERE file_id IN (SELECT unnest((_month_state(month)).file_ids) FROM missing_months())
    ),
    repeats AS (SELECT path, original FROM _repeated_files(_day_span(NULL, NULL)))
    SELECT path, CASE
        WHEN h.state <> 'done' THEN 'its hour is ' || h.state
        WHEN hour IN (TABLE incomplete) THEN 'its hour lacks one of its files'
        WHEN hour IN (SELECT hour FROM pending) THEN 'its hour is pending'
        WHEN hour IN (TABLE unsearched) THEN 'its hour has yet to be searched for forgotten users'
        WHEN hour IN (TABLE unloadable) THEN 'its copy could not be loaded until its month is restored'
        WHEN f.checksum IS NULL THEN 'it has no logged checksum'
        WHEN _is_accepted(path, (f.size, f.mtime_ns, f.checksum)) THEN 'it was accepted as it is'
        -- A copy of either would make the repeat pass for a delivery.
        WHEN path IN (SELECT path FROM repeats) THEN 'it is repeated'
        WHEN path IN (SELECT original FROM repeats JOIN _files USING (path) WHERE NOT is_misdated)
            THEN 'a later file repeats it'
    END
    FROM _files AS f FULL JOIN pg_temp._listing USING (path, hour) LEFT JOIN _hours AS h USING (hour)
    WHERE hour IS NOT NULL AND EXISTS (TABLE _requests_to_forget) AND (
        path IN (SELECT path FROM _files_holding_forgotten())
        OR path IN (SELECT path FROM pending) OR h.state = 'partial' OR hour IN (TABLE unsearched)
    )
    ORDER BY hour, path;
END
$$;

-- A file's logged version, the id of each of its forgotten records, and the rejected lines that were emptied.
CREATE OR REPLACE FUNCTION _records_to_redact(p_path text)
RETURNS TABLE (path text, feed text, checksum text, ids bigint[], emptied_lines integer[])
LANGUAGE sql STABLE
AS $$
    SELECT path, feed::text, checksum, forgotten_ids, ARRAY(
        SELECT line FROM _bad_records AS b WHERE b.file_id = f.file_id AND raw = '' AND outcome = 'rejected'
    )
    FROM _files AS f
    WHERE path = p_path AND forgotten_ids <@ _banned_among(forgotten_ids);
$$;
