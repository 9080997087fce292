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
