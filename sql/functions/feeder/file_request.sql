CREATE OR REPLACE FUNCTION _file_request(p_hour timestamp)
RETURNS jsonb
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    -- A logged file is asked for even if it is not listed: it may be newer than the listing.
    SELECT jsonb_agg(to_jsonb(wanted) ORDER BY wanted.file_no)
    FROM (
        SELECT
            row_number() OVER (ORDER BY feed, path) AS file_no,
            path,
            feed,
            s.max_rows,
            CASE WHEN a.path IS NULL THEN s.max_bad_percent END AS max_bad_percent
        FROM (SELECT * FROM pg_temp.listing WHERE hour = p_hour) AS l
        LEFT JOIN _accepted_files AS a USING (path, size, mtime_ns)
        FULL JOIN (SELECT path, feed FROM _files WHERE hour = p_hour) AS f USING (path, feed)
        CROSS JOIN settings AS s
    ) AS wanted;
$$;

COMMENT ON FUNCTION _file_request IS 'The files to read for an hour, numbered in order of precedence.';
