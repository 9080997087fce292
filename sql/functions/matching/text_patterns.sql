CREATE OR REPLACE FUNCTION _text_patterns(
    p_pattern text, p_words text[], p_hashtags text[], p_all_words boolean
)
RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    WITH terms (kind, opening, term, closing) AS (
        -- A word needs an edge only where it ends in a letter of a script with spaces.
        SELECT
            'word',
            CASE WHEN word ~ format('^[%s]', letters) THEN format('(?:^|[^%s])', letters) END,
            _literal_pattern(word),
            CASE WHEN word ~ format('[%s]$', letters) THEN format('(?:$|[^%s])', letters) END
        FROM unnest(p_words) AS given, btrim(given, E' \t\r\n') AS word, _spaced_letters() AS letters
        UNION ALL
        SELECT
            'hashtag',
            _hashtag_sign(),
            _literal_pattern(ltrim(btrim(tag, E' \t\r\n'), '#＃')),
            format('(?:$|[^%s])', _hashtag_letters())
        FROM unnest(p_hashtags) AS tag
    ),
    -- Terms share their edges, or a long list would make a pattern too large to compile.
    choices AS (
        SELECT kind, apart, concat(opening, '(?:', string_agg(term, '|'), ')', closing) AS choice
        FROM terms, LATERAL (SELECT CASE WHEN p_all_words THEN term END) AS t (apart)
        GROUP BY kind, apart, opening, closing
    )
    SELECT array_agg(pattern) FROM (
        SELECT _any_case(p_pattern) WHERE p_pattern IS NOT NULL
        UNION ALL
        SELECT string_agg(choice, '|') FROM choices GROUP BY kind, apart
        UNION ALL
        -- An empty list keeps nothing, as with the other filters.
        SELECT '(?!)' WHERE (p_words = '{}' OR p_hashtags = '{}') AND p_all_words IS NOT TRUE
    ) AS patterns (pattern);
$$;

COMMENT ON FUNCTION _text_patterns IS 'The patterns that a text must all match to pass these filters. NULL for none.';
GRANT EXECUTE ON FUNCTION _text_patterns TO geotweets_reader;
