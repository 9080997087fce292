-- Inlined, so a filter that is not given costs nothing, and the indexes of index_months serve the others.
CREATE OR REPLACE FUNCTION _passes_filters(
    tweet_text text, tweet_lang text, user_id text, user_name text,
    latitude double precision, longitude double precision, gps boolean, spatialerror double precision,
    p_bbox double precision[], p_languages text[], p_user_ids text[], p_user_names text[],
    p_gps_only boolean, p_max_error double precision, p_patterns text[], p_sieve text[]
)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT (p_gps_only IS NOT TRUE OR gps)
        AND (p_max_error IS NULL OR spatialerror <= p_max_error)
        AND (p_bbox IS NULL OR @schema@._is_in_box(latitude, longitude, p_bbox))
        AND (p_languages IS NULL OR lower(tweet_lang COLLATE "C") = ANY (@schema@._ascii_lower(p_languages)))
        AND (
            p_user_ids IS NULL AND p_user_names IS NULL
            OR p_user_ids IS NOT NULL AND user_id = ANY (p_user_ids)
            OR p_user_names IS NOT NULL AND lower(user_name COLLATE "C") = ANY (@schema@._ascii_lower(p_user_names))
        )
        AND (
            p_patterns IS NULL
            OR CASE WHEN p_sieve IS NULL OR lower(tweet_text COLLATE "C") LIKE ANY (p_sieve) THEN tweet_text END
            COLLATE @schema@._unicode ~* ALL (p_patterns)
        );
$$;

COMMENT ON FUNCTION _passes_filters IS 'The filters of find_tweets, extract and count, for one tweet.';
GRANT EXECUTE ON FUNCTION _passes_filters TO geotweets_reader;
