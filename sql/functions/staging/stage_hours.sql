CREATE OR REPLACE FUNCTION _stage_hours(p_hours timestamp[], p_may_give_up boolean DEFAULT TRUE)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM _clear_staging();
    -- Only into a table emptied in its own transaction does COPY write in order, without looking for gaps.
    TRUNCATE pg_temp._fed_rows;
    -- A logged file is asked for even if it is not listed: it may be newer than the listing.
    PERFORM _pull_files(jsonb_agg(wanted ORDER BY file_rank))
    FROM (
        SELECT
            _hour_number(hour) AS hour_number,
            row_number() OVER (ORDER BY hour, _precedence(feed, hour, path)) AS file_rank,
            path,
            feed,
            hour,
            s.max_rows,
            a.accepted,
            NOT a.accepted AND p_may_give_up AS may_give_up
        FROM (SELECT * FROM pg_temp._listing WHERE hour = ANY (p_hours)) AS l
        FULL JOIN (
            SELECT path, feed, hour FROM _files WHERE hour = ANY (p_hours) AND NOT _is_hidden(path)
        ) AS f USING (path, feed, hour)
        CROSS JOIN settings AS s
        -- It may be a copy of an accepted file. Once it is read, its checksum tells.
        CROSS JOIN LATERAL (
            SELECT count(*) > 0 FROM _accepted_files WHERE (path, size) = (l.path, l.size)
        ) AS a (accepted)
    ) AS wanted
    HAVING count(*) > 0;
    PERFORM _stage_hidden_files(p_hours);
END
$$;

COMMENT ON FUNCTION _stage_hours IS 'Replaces the staging with the files of these hours, ranked by precedence.';
