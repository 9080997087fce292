-- What `geotweets redact` asks: whether it may run, which files it may copy, and what to leave out of each.

-- The requests that the copies follow. No other is made until the commit. Fails if they may be incomplete or trials.
CREATE OR REPLACE FUNCTION _requests_to_redact()
RETURNS SETOF text
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_reason record;
BEGIN
    PERFORM _lock_forgotten();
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
-- ids has an entry for each forgotten record, and emptied_lines for each rejected one that an erasure has emptied.
CREATE OR REPLACE FUNCTION _files_to_redact()
RETURNS TABLE (path text, feed text, checksum text, ids bigint[], emptied_lines integer[], doubt text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET work_mem = '64MB'
AS $$
#variable_conflict use_column
BEGIN
    PERFORM _prepare_staging();
    PERFORM _list_files(_day_span(NULL, NULL));
    RETURN QUERY
    WITH holding AS (SELECT hour, path FROM _files_holding_forgotten() WHERE hour IS NOT NULL),
    pending AS (SELECT hour, path FROM _pending()),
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
    SELECT path, f.feed::text, f.checksum, f.forgotten_ids, ARRAY(
        SELECT line FROM _bad_records AS b WHERE b.file_id = f.file_id AND raw = '' AND outcome = 'rejected'
    ), CASE
        WHEN hour IS NULL THEN 'it is ignored for its name, which has an hour with forgotten tweets'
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
        WHEN NOT f.forgotten_ids <@ _banned_among(f.forgotten_ids)
            THEN 'it no longer reads as it was logged: reprocess its hour'
    END
    FROM _files AS f FULL JOIN pg_temp._listing USING (path, hour) LEFT JOIN _hours AS h USING (hour)
    WHERE EXISTS (TABLE _requests_to_forget) AND (
        path IN (SELECT path FROM holding)
        OR named_hour IN (SELECT hour FROM holding UNION SELECT hour FROM _touched_hours)
        OR path IN (SELECT path FROM pending) OR h.state = 'partial' OR hour IN (TABLE unsearched)
    )
    ORDER BY hour, path;
END
$$;
