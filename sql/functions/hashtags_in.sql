CREATE OR REPLACE FUNCTION _hashtags_in(p_text text)
RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Letters go by code point: \w depends on the locale, and stops at the vowel signs of Hindi and Thai.
AS $$
    SELECT ARRAY(
        SELECT parts[1]
        FROM pg_catalog.regexp_matches(
            p_text,
            '(?<![0-9A-Za-z_&/])[#\uFF03]([0-9A-Za-z_\u00C0-\u00D6\u00D8-\u00F6'
            -- The alphabets, less Arabic and Indic punctuation, and their joiners.
            '\u00F8-\u060B\u0620-\u06D3\u06D5-\u0963\u0966-\u1FFF\u200C\u200D'
            -- Chinese, Japanese and Korean, and the wide and narrow forms.
            '\u3005\u3041-\u30FA\u30FC-\uD7FF\uF900-\uFDFB\U00020000-\U0003FFFF'
            '\uFF10-\uFF19\uFF21-\uFF3A\uFF41-\uFF5A\uFF66-\uFFDC]+)',
            'g'
        ) AS parts
        -- The first test spares most tweets the pattern.
        WHERE p_text ~ '[#\uFF03]' AND parts[1] !~ '^[0-9]+$'
    );
$$;

COMMENT ON FUNCTION _hashtags_in IS 'The hashtags of a text, in order and as written, without the #.';
GRANT EXECUTE ON FUNCTION _hashtags_in TO geotweets_reader;
