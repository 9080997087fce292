-- What has been delivered. A name proves nothing: a stuck producer may send an old file under each new name.

-- Notes the times of the tweets in an hour's logged files. Forgotten tweets count too.
CREATE OR REPLACE FUNCTION _date_files(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    -- A serial id carries no time, except that it is older than this.
    v_serials_end constant timestamp := timestamp '2010-11-06';
    v_last_serial constant bigint := (1::bigint << 35) - 1;
    v_start timestamp := p_hour - interval '15 hours';
    v_first bigint := CASE WHEN v_start < v_serials_end THEN 0 ELSE first_id_at(v_start) END;
    v_last bigint := greatest(_last_id_before(p_hour + interval '16 hours'), v_last_serial);
BEGIN
    UPDATE _files AS f
    SET is_misdated = coalesce(_highest_id(f, v_last), -1) < v_first,
        newest_hour = (
            SELECT CASE WHEN id <= v_last_serial THEN least(p_hour, v_serials_end)
                ELSE date_trunc('hour', id_time(id)) END
            FROM _highest_id(f, first_id_at(f.loaded_at)) AS id  -- A tweet of the future is a mistake.
        )
    WHERE hour = p_hour AND read > rejected;
END
$$;

-- The highest id of a logged file, up to a limit.
CREATE OR REPLACE FUNCTION _highest_id(p_file _files, p_limit bigint)
RETURNS bigint
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN greatest((SELECT max(id) FROM unnest(p_file.forgotten_ids) AS id WHERE id <= p_limit), (
        SELECT highest
        FROM _file_ids, LATERAL (SELECT max(id) FROM unnest(ids) AS id WHERE id <= p_limit) AS found (highest)
        WHERE file_id = p_file.file_id AND bucket <= _id_bucket(p_limit) AND highest IS NOT NULL
        ORDER BY bucket DESC
        LIMIT 1
    ));
END
$$;

-- The logged files that do not count as a delivery of their hour. The original is the first with the same bytes.
CREATE OR REPLACE FUNCTION _repeated_files(p_span tsrange)
RETURNS TABLE (path text, hour timestamp, feed _feed, original text)
LANGUAGE sql STABLE
AS $$
    SELECT f.path, f.hour, f.feed, earlier.path
    FROM _files AS f
    LEFT JOIN LATERAL (
        SELECT path FROM _files WHERE checksum = f.checksum AND hour < f.hour ORDER BY hour LIMIT 1
    ) AS earlier ON TRUE
    WHERE f.hour >= lower(p_span) AND f.hour < upper(p_span) AND f.read > f.rejected
        AND (f.is_misdated OR earlier.path IS NOT NULL);
$$;

-- The listed hours with a new or resized file. A new mtime alone mostly comes from copying the folder.
CREATE OR REPLACE FUNCTION _unloaded_hours()
RETURNS timestamp[]
LANGUAGE sql STABLE
AS $$
    SELECT ARRAY(
        SELECT DISTINCT l.hour FROM pg_temp._listing AS l LEFT JOIN _files AS f USING (path)
        WHERE l.hour IS NOT NULL AND l.size IS DISTINCT FROM f.size
        ORDER BY l.hour
    );
$$;
