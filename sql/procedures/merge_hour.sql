CREATE OR REPLACE PROCEDURE merge_hour(p_hour anycompatible)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_hour timestamp := _utc(p_hour);
BEGIN
    CALL load_hour(v_hour);

    -- As a view, the merge copies no row, and serves every later hour of this connection too.
    IF NOT _owns_temp('merged_table') THEN
        CREATE TEMP VIEW merged_table AS
        WITH winners AS (
            -- One record for each tweet, taken whole. Salzburg beats CGA, as the files are ranked
            -- by _precedence, and within a file the earlier line wins.
            SELECT DISTINCT ON (message_id) *
            FROM pg_temp._staged_tweets
            ORDER BY message_id, file_rank, line
        )
        SELECT
            message_id, as_epoch(tweet_date) AS tweet_date, tweet_text, tags, tweet_lang, source, place,
            retweets, tweet_favorites, photo_url, quoted_status_id, user_id, user_name, user_location,
            followers, friends, user_favorites, status, user_lang, latitude, longitude,
            -- CGA is source 2. It keeps only GPS tweets, to which the archive gives an error of 10 m.
            CASE WHEN is_cga THEN '{2}' ELSE data_source END AS data_source,
            CASE WHEN is_cga THEN num_nulls(latitude, longitude) = 0 ELSE gps END AS gps,
            CASE WHEN is_cga AND num_nulls(latitude, longitude) = 0 THEN 10 ELSE spatialerror END AS spatialerror,
            reply_to_user_id, reply_to_tweet_id, place_id
        FROM winners
        -- Always true. With every column in use, Postgres passes rows on without unpacking them first.
        WHERE report IS NULL AND hour_number IS NOT NULL
        ORDER BY message_id;

        GRANT SELECT ON merged_table TO geotweets_operator;
    END IF;
    PERFORM _count_winners();
END
$$;

COMMENT ON PROCEDURE merge_hour IS 'Merges an hour''s files into merged_table. Nothing lasting changes.';
GRANT EXECUTE ON PROCEDURE merge_hour TO geotweets_operator;
