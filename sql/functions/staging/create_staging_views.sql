CREATE OR REPLACE FUNCTION _create_staging_views()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- The merge within an hour: each id from its first record, with Salzburg's files first.
    CREATE TEMP VIEW merged_table AS
    SELECT
        message_id, as_epoch(tweet_date) AS tweet_date, tweet_text, tags, tweet_lang, source, place,
        retweets, tweet_favorites, photo_url, quoted_status_id, user_id, user_name, user_location,
        followers, friends, user_favorites, status, user_lang, latitude, longitude,
        CASE WHEN is_cga THEN '{2}' ELSE data_source END AS data_source,
        CASE WHEN is_cga THEN num_nulls(latitude, longitude) = 0 ELSE gps END AS gps,
        CASE WHEN is_cga AND num_nulls(latitude, longitude) = 0 THEN 10 ELSE spatialerror END AS spatialerror,
        reply_to_user_id, reply_to_tweet_id, place_id
    FROM (
        -- With `*`, Postgres passes each row on as it is stored, and unpacks it only once.
        SELECT DISTINCT ON (message_id) * FROM pg_temp.staged_rows
        WHERE message_id IS NOT NULL
        ORDER BY message_id, file_no, line
    ) AS first_records
    ORDER BY message_id;

    -- Each feed as it was read, under its producer's names, for people to look at.
    CREATE TEMP VIEW salzburg_table AS
    SELECT
        message_id, tweet_date AS date, tweet_text AS text, tags, tweet_lang, source, place, retweets,
        tweet_favorites, photo_url, quoted_status_id, user_id, user_name, user_location, followers,
        friends, user_favorites, status, user_lang, latitude, longitude, data_source, gps,
        spatialerror, path, line
    FROM pg_temp.staged_rows JOIN pg_temp.staged_files USING (file_no)
    WHERE message_id IS NOT NULL AND NOT is_cga;

    CREATE TEMP VIEW cga_table AS
    SELECT
        message_id AS tweet_id, tweet_date AS time, latitude AS lat, longitude AS lon,
        user_id AS sender_id, user_name AS sender_name, source, reply_to_user_id, reply_to_tweet_id,
        place_id, tweet_text, tweet_lang AS lang, path, line
    FROM pg_temp.staged_rows JOIN pg_temp.staged_files USING (file_no)
    WHERE message_id IS NOT NULL AND is_cga;

    GRANT SELECT ON merged_table, salzburg_table, cga_table TO geotweets_operator;

    CREATE TEMP VIEW staged_bad_records AS
    SELECT file_no, line, outcome, cause, detail, decode(raw, 'hex') AS raw
    FROM pg_temp.staged_rows, jsonb_to_record(tweet_text::jsonb) AS (outcome text, cause text, detail text, raw text)
    WHERE message_id IS NULL AND line IS NOT NULL;

    -- The files that final_db does not reflect: new, changed, or left in part by _may_succeed.
    CREATE TEMP VIEW changed_files AS
    SELECT l.hour, l.path
    FROM pg_temp.listing AS l
    LEFT JOIN _files AS f USING (path)
    LEFT JOIN _hours AS h ON h.hour = l.hour
    WHERE l.hour IS NOT NULL
        AND (l.size, l.mtime_ns, (SELECT max_rows FROM settings))
        IS DISTINCT FROM (f.size, f.mtime_ns, h.max_rows)
    UNION
    SELECT hour, path FROM _files WHERE mtime_ns IS NULL AND hour IS NOT NULL;
END
$$;

COMMENT ON FUNCTION _create_staging_views IS 'The views over the working tables, merged_table among them.';
