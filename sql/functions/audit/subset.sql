-- What `geotweets subset` asks: where the answers to some tweets may be, and whether it may copy them.

-- Where replies to these tweets may be. Only CGA marks a reply, so final_db cannot tell once Salzburg's copy wins.
CREATE OR REPLACE FUNCTION _files_with_replies(p_ids bigint[], p_within interval)
RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    -- The collector names a file by its local clock, which may be 14 hours off, and a minute early.
    SELECT DISTINCT f.path
    FROM _subset_windows(p_ids, p_within) AS w, LATERAL (
        SELECT path FROM file_log
        WHERE feed = 'cga' AND hour BETWEEN lower(w) - interval '15 hours' AND upper(w) + interval '15 hours'
        OFFSET 0
    ) AS f;
$$;
GRANT EXECUTE ON FUNCTION _files_with_replies TO geotweets_reader;

-- The tweets that quote one of these within this time. It reads only that time's ids.
CREATE OR REPLACE FUNCTION _quoting_tweets(p_ids bigint[], p_within interval)
RETURNS SETOF bigint
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    -- Salzburg may have rounded the quoted id to a double.
    v_spellings bigint[] := p_ids || ARRAY(SELECT _rounded_id(id) FROM unnest(p_ids) AS id);
    v_window tsrange;
BEGIN
    FOR v_window IN SELECT _subset_windows(p_ids, p_within) LOOP
        RETURN QUERY
        SELECT message_id
        FROM final_db
        -- The upper end takes in its whole second and, before November 2010, every serial id.
        WHERE message_id >= first_id_at(lower(v_window))
            AND message_id < first_id_at(greatest(upper(v_window) + interval '1 second', '2010-11-05'))
            AND quoted_status_id = ANY (v_spellings);
    END LOOP;
END
$$;
GRANT EXECUTE ON FUNCTION _quoting_tweets TO geotweets_reader;

-- The times in which a subset looks for answers to these tweets.
CREATE OR REPLACE FUNCTION _subset_windows(p_ids bigint[], p_within interval)
RETURNS SETOF tsrange
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    RETURN QUERY
    SELECT unnest(range_agg(tsrange(written, written + p_within, '[]')))
    FROM
        unnest(p_ids) AS id
        LEFT JOIN (SELECT message_id, tweet_date FROM final_db WHERE message_id = ANY (p_ids) OFFSET 0) AS stored
            ON stored.message_id = id,
        -- A serial id does not carry its time, and a tweet without a position is not in the archive.
        coalesce(epoch_time(tweet_date), id_time(id)) AS written;
END
$$;
GRANT EXECUTE ON FUNCTION _subset_windows TO geotweets_reader;

-- Fails if one of these tweets may be by a forgotten user without the archive knowing: its row is absent, and no
-- search has read its file.
CREATE OR REPLACE FUNCTION _refuse_unsearched_tweets(p_ids bigint[])
RETURNS void
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_hour timestamp;
BEGIN
    SELECT min(hour) INTO v_hour
    FROM _copies_of(p_ids) JOIN _files USING (file_id) JOIN _unnoted_hours USING (hour)
    WHERE EXISTS (SELECT FROM _forgotten_users)
        AND date_trunc('month', id_time(message_id)) IN (SELECT month FROM missing_months());
    IF v_hour IS NOT NULL THEN
        RAISE 'the files of % have yet to be searched for forgotten users', _hour_label(v_hour) USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = format('As an operator: CALL %I.reprocess_hour(%L).', current_schema(), _hour_label(v_hour));
    END IF;
END
$$;
GRANT EXECUTE ON FUNCTION _refuse_unsearched_tweets TO geotweets_reader;
