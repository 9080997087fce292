-- What a tweet's text is made of.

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

CREATE OR REPLACE FUNCTION _hashtag_sign()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Looking back is slow, so it comes after the sign.
RETURN '[#\uFF03](?<![0-9A-Za-z_&].|://[!-~]+|\.[A-Za-z]+/[!-~]+)';

COMMENT ON FUNCTION _hashtag_sign IS 'The pattern of a # that is not part of a word, an HTML entity or a URL.';
GRANT EXECUTE ON FUNCTION _hashtag_sign TO geotweets_reader;

CREATE OR REPLACE FUNCTION _hashtag_letters()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT @schema@._spaced_letters()
        -- Hebrew's hyphen, and then Thai, Lao, Tibetan, Burmese and Khmer, less their punctuation.
        || '\u05BE\u0E01-\u0E3A\u0E40-\u0E4E\u0E50-\u0E59\u0E81-\u0F00\u0F0B\u0F0C\u0F20-\u0F29\u0F3E-\u0FBC'
        || '\u1000-\u1049\u1050-\u109D\u1780-\u17D3\u17D7\u17DC-\u17E9'
        -- Chinese and Japanese.
        || '\u3005-\u3007\u3041-\u30FA\u30FC-\u31FF\u3400-\uA4FD\uF900-\uFAFF\uFF66-\uFF9F\U00020000-\U0003FFFF';
$$;

COMMENT ON FUNCTION _hashtag_letters IS 'For a pattern''s brackets: what hashtags are made of, in every script.';
GRANT EXECUTE ON FUNCTION _hashtag_letters TO geotweets_reader;

CREATE OR REPLACE FUNCTION _spaced_letters()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- By code point, because \w stops at the vowel signs of Hindi and Thai.
RETURN '0-9A-Za-z_\u00AA\u00B5\u00BA\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u02C1\u02C6-\u02D1\u02E0-\u02E4'
-- The gaps are each script's punctuation and symbols. Accents, Greek, Cyrillic, Armenian and Hebrew.
|| '\u0300-\u037D\u037F\u0386\u0388-\u055C\u055E\u0560-\u0588\u0591-\u05BD\u05BF\u05C1\u05C2\u05C4-\u05F4'
-- Arabic and its neighbours, and the joiners.
|| '\u0610-\u061A\u0620-\u0669\u066E-\u06D3\u06D5-\u06DC\u06DF-\u06E8\u06EA-\u06FC\u06FF\u0710-\u07F5\u200C\u200D'
-- India and Sri Lanka.
|| '\u0800-\u0963\u0966-\u096F\u0971-\u09F1\u09FE-\u0AEF\u0AF9-\u0BEF\u0C00-\u0DF3'
-- Georgian, Ethiopic, Cherokee, Canadian syllabics, Mongolian, more Latin and Greek, and Tifinagh.
|| '\u10A0-\u10FA\u10FC-\u135F\u1380-\u166C\u166F-\u177F\u180B-\u1FFC\u2C00-\u2DFF'
-- Korean, ligatures, and the wide, narrow and joined forms.
|| '\u3131-\u318E\uA500-\uD7FF\uFB00-\uFD3D\uFD50-\uFDFB\uFE70-\uFEFC'
|| '\uFF10-\uFF19\uFF21-\uFF3A\uFF41-\uFF5A\uFFA0-\uFFDC';

COMMENT ON FUNCTION _spaced_letters IS 'For a pattern''s brackets: what words are made of, in scripts with spaces.';
GRANT EXECUTE ON FUNCTION _spaced_letters TO geotweets_reader;

CREATE OR REPLACE FUNCTION _client_name(p_source text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN p_source LIKE '<a %>%</a>'
        THEN replace(replace(replace(replace(replace(
            left(substr(p_source, strpos(p_source, '>') + 1), -length('</a>')),
            '&lt;', '<'
        ), '&gt;', '>'), '&quot;', '"'), '&#39;', ''''), '&amp;', '&')
    ELSE p_source
END;

COMMENT ON FUNCTION _client_name IS 'The text of the HTML link in `source`. A plain name stays as it is.';
GRANT EXECUTE ON FUNCTION _client_name TO geotweets_reader;
