CREATE OR REPLACE FUNCTION _spellings(p_term text)
RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    SELECT DISTINCT spelling
    FROM
        -- An accent is part of its letter, or a character of its own.
        unnest(ARRAY[p_term, normalize(p_term, NFC), normalize(p_term, NFD)]) AS form,
        -- Twitter delivers these three as in HTML.
        unnest(ARRAY[form, replace(replace(replace(form, '&', '&amp;'), '<', '&lt;'), '>', '&gt;')]) AS spelling;
$$;

COMMENT ON FUNCTION _spellings IS 'The ways in which tweet_text may hold what reads as this word or hashtag.';
GRANT EXECUTE ON FUNCTION _spellings TO geotweets_reader;
