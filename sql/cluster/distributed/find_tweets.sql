-- Citus cannot plan a function that Postgres inlines, so here the two run a statement for each month.
CREATE OR REPLACE FUNCTION find_tweets(
    p_from anycompatible,
    p_to anyelement,
    p_bbox double precision[] DEFAULT NULL,
    p_languages text[] DEFAULT NULL,
    p_pattern text DEFAULT NULL,
    p_user_ids text[] DEFAULT NULL,
    p_user_names text[] DEFAULT NULL,
    p_gps_only boolean DEFAULT FALSE,
    p_max_error double precision DEFAULT NULL,
    p_words text[] DEFAULT NULL,
    p_hashtags text[] DEFAULT NULL,
    p_all_words boolean DEFAULT FALSE,
    p_ids bigint[] DEFAULT NULL
)
RETURNS SETOF tweets
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
SET client_encoding = utf8  -- As in utf8_for_workers.sql.
AS $$
DECLARE
    v_from timestamp := _utc(p_from);
    v_to timestamp := _utc(p_to);
    v_pattern text := _any_case(_unescaped(p_pattern));
    v_pattern_sieve text[] := _pattern_sieve(p_pattern);
    v_sieve text := _term_sieve(p_words, p_hashtags, p_all_words);
    v_keys jsonb := _term_keys(p_words, p_hashtags, p_all_words);
    v_queries tsquery[] := _term_queries(p_words, p_hashtags, p_all_words);
    v_table jsonb := _term_table(p_words, p_hashtags, p_all_words);
    v_range record;
BEGIN
    PERFORM _require_box(p_bbox);
    PERFORM _warn_of_missing_months(v_from, v_to);
    FOR v_range IN SELECT * FROM _search_ranges(v_from, v_to, num_nonnulls(p_ids, p_bbox, p_user_ids) > 0) LOOP
        RETURN QUERY
        SELECT * FROM tweets
        WHERE message_id BETWEEN v_range.first_id AND v_range.last_id
            AND _date_is_within(tweet_date, v_from, v_to)
            AND (NOT v_range.off_time_only OR _is_off_time(message_id, tweet_date))
            AND (p_ids IS NULL OR message_id = ANY (p_ids))
            AND _passes_filters(
                tweet_text, tweet_lang, user_id, user_name, latitude, longitude, gps, spatialerror,
                p_bbox, p_languages, p_user_ids, p_user_names, p_gps_only, p_max_error,
                v_pattern, v_pattern_sieve, v_sieve, v_keys, v_queries, v_table, v_range.word_index
            );
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION tweets_between(p_from anycompatible, p_to anyelement)
RETURNS SETOF tweets
LANGUAGE sql STABLE
AS $$
    SELECT * FROM @schema@.find_tweets(@schema@._utc(p_from), @schema@._utc(p_to));
$$;

ALTER FUNCTION _find_in_range SET client_encoding = utf8;
