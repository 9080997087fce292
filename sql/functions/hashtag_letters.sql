CREATE OR REPLACE FUNCTION _hashtag_letters()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT @schema@._spaced_letters()
        -- Thai, Lao, Tibetan, Burmese and Khmer.
        || '\u0E00-\u109F\u1780-\u17FF'
        -- Chinese and Japanese.
        || '\u3005\u3041-\u30FA\u30FC-\uA4FF\uF900-\uFAFF\uFF66-\uFF9F\U00020000-\U0003FFFF';
$$;

COMMENT ON FUNCTION _hashtag_letters IS 'For a pattern''s brackets: what hashtags are made of, in every script.';
GRANT EXECUTE ON FUNCTION _hashtag_letters TO geotweets_reader;
