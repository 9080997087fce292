CREATE OR REPLACE FUNCTION _create_staging_views()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- The staged hour is the earliest of those that were fed. Any others wait their turn.
    CREATE TEMP VIEW _staged_files AS
    SELECT * FROM pg_temp._fed_files WHERE hour_number = (SELECT min(hour_number) FROM pg_temp._fed_files);

    CREATE TEMP VIEW _staged_ids AS
    SELECT * FROM pg_temp._fed_ids WHERE hour_number = (SELECT min(hour_number) FROM pg_temp._fed_files);

    CREATE TEMP VIEW _staged_tweets AS
    SELECT * FROM pg_temp._fed_rows
    WHERE hour_number = (SELECT min(hour_number) FROM pg_temp._fed_files)
        AND message_id >= (SELECT lowest FROM pg_temp._staged_ids ORDER BY bucket, lowest LIMIT 1)
        AND message_id <= (SELECT highest FROM pg_temp._staged_ids ORDER BY bucket DESC, highest DESC LIMIT 1);

    CREATE TEMP VIEW _staged_bad_records AS
    SELECT file_rank, line, outcome, cause, detail, decode(raw, 'hex') AS raw
    FROM pg_temp._fed_rows, jsonb_to_record(report::jsonb) AS (outcome text, cause text, detail text, raw text)
    WHERE hour_number = (SELECT min(hour_number) FROM pg_temp._fed_files) AND message_id IS NULL AND line IS NOT NULL;

    -- Each feed as it was read, under its producer's names, for people to look at.
    CREATE TEMP VIEW salzburg_table AS
    SELECT
        message_id, tweet_date AS date, tweet_text AS text, tags, tweet_lang, source, place, retweets,
        tweet_favorites, photo_url, quoted_status_id, user_id, user_name, user_location, followers,
        friends, user_favorites, status, user_lang, latitude, longitude, data_source, gps,
        spatialerror, path, line
    FROM pg_temp._staged_tweets JOIN pg_temp._staged_files USING (file_rank)
    WHERE NOT is_cga;

    CREATE TEMP VIEW cga_table AS
    SELECT
        message_id AS tweet_id, tweet_date AS time, latitude AS lat, longitude AS lon,
        user_id AS sender_id, user_name AS sender_name, source, reply_to_user_id, reply_to_tweet_id,
        place_id, tweet_text, tweet_lang AS lang, path, line
    FROM pg_temp._staged_tweets JOIN pg_temp._staged_files USING (file_rank)
    WHERE is_cga;

    GRANT SELECT ON salzburg_table, cga_table TO geotweets_operator;

    -- The files that final_db does not reflect: new, changed, taken in part by _stage_successors, or
    -- awaited by a month that is being restored.
    -- A touched one has only a new mtime, and is unchanged after all if it still has its checksum.
    CREATE TEMP VIEW _changed_files AS
    SELECT
        l.hour,
        l.path,
        f.checksum IS NOT NULL
            AND (l.size, (SELECT max_rows FROM settings)) IS NOT DISTINCT FROM (f.size, h.max_rows) AS is_touched
    FROM pg_temp._listing AS l
    LEFT JOIN _files AS f USING (path)
    LEFT JOIN _hours AS h ON h.hour = l.hour
    WHERE l.hour IS NOT NULL
        AND (l.size, l.mtime_ns, (SELECT max_rows FROM settings))
        IS DISTINCT FROM (f.size, f.mtime_ns, h.max_rows)
    UNION
    SELECT hour, path, FALSE FROM _files WHERE mtime_ns IS NULL AND hour IS NOT NULL
    UNION
    SELECT hour, path, FALSE FROM _refills JOIN _files USING (file_id) WHERE hour IS NOT NULL;
END
$$;

COMMENT ON FUNCTION _create_staging_views IS 'The views over the working tables. merge_hour adds merged_table.';
