CREATE OR REPLACE FUNCTION _hashtags_in(p_text text)
RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT ARRAY(
        SELECT parts[1]
        FROM pg_catalog.regexp_matches(
            p_text, @schema@._hashtag_sign() || '([' || @schema@._hashtag_letters() || ']+)', 'g'
        ) AS parts
        -- The first test spares most tweets the pattern.
        WHERE p_text ~ '[#\uFF03]' AND parts[1] !~ '^[0-9]+$'
    );
$$;

COMMENT ON FUNCTION _hashtags_in IS 'The hashtags of a text, in order and as written, without the #.';
GRANT EXECUTE ON FUNCTION _hashtags_in TO geotweets_reader;
