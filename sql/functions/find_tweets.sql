-- Inlined like tweets_between, and in two forms for the same reason.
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
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT t.*
    FROM
        @schema@._any_case(@schema@._unescaped(p_pattern)) AS pattern,
        @schema@._pattern_sieve(p_pattern) AS pattern_sieve,
        @schema@._term_sieve(p_words, p_hashtags, p_all_words) AS sieve,
        @schema@._term_keys(p_words, p_hashtags, p_all_words) AS keys,
        @schema@._term_queries(p_words, p_hashtags, p_all_words) AS queries,
        @schema@._term_table(p_words, p_hashtags, p_all_words) AS terms,
        @schema@._indexed_below(@schema@._term_queries(p_words, p_hashtags, p_all_words)) AS indexed_below,
        LATERAL (
            SELECT * FROM @schema@._find_by_month(
                @schema@._utc(p_from), @schema@._utc(p_to), indexed_below, p_ids, p_bbox, p_languages, p_user_ids,
                p_user_names, p_gps_only, p_max_error, pattern, pattern_sieve, sieve, keys, queries, terms
            )
            WHERE indexed_below IS NOT NULL
            UNION ALL
            SELECT * FROM @schema@.tweets_between(p_from, p_to)
            WHERE message_id OPERATOR(pg_catalog.>=) coalesce(indexed_below, '-9223372036854775808')
                AND (p_ids IS NULL OR message_id OPERATOR(pg_catalog.=) ANY (p_ids))
                AND @schema@._passes_filters(
                    tweet_text, tweet_lang, user_id, user_name, latitude, longitude, gps, spatialerror,
                    p_bbox, p_languages, p_user_ids, p_user_names, p_gps_only, p_max_error,
                    pattern, pattern_sieve, sieve, keys, queries, terms, 'none'
                )
        ) AS t
    WHERE @schema@._require_box(p_bbox);
$$;

CREATE OR REPLACE FUNCTION find_tweets(
    p_from anycompatible,
    p_to text,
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
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT * FROM @schema@.find_tweets(
        p_from, @schema@._utc(p_to), p_bbox, p_languages, p_pattern, p_user_ids, p_user_names, p_gps_only,
        p_max_error, p_words, p_hashtags, p_all_words, p_ids
    );
$$;

COMMENT ON FUNCTION find_tweets(
    anycompatible, anyelement,
    float8[], text[], text, text[], text[], boolean, float8, text[], text[], boolean, bigint[]
) IS 'tweets_between with the filters of `geotweets extract`. p_bbox is west, south, east, north.';
COMMENT ON FUNCTION find_tweets(
    anycompatible, text,
    float8[], text[], text, text[], text[], boolean, float8, text[], text[], boolean, bigint[]
) IS 'The same, for an end that is written as a literal.';
GRANT EXECUTE ON FUNCTION find_tweets(
    anycompatible, anyelement,
    float8[], text[], text, text[], text[], boolean, float8, text[], text[], boolean, bigint[]
), find_tweets(
    anycompatible, text,
    float8[], text[], text, text[], text[], boolean, float8, text[], text[], boolean, bigint[]
) TO geotweets_reader;
