-- LIKE on ASCII's small letters is several times as quick as a pattern, and rules out most tweets.
CREATE OR REPLACE FUNCTION _text_sieve(p_pattern text, p_words text[], p_hashtags text[])
RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    v_plain text := regexp_replace(regexp_replace(p_pattern, '\\[^0-9A-Za-z]', '_', 'g'), '\\[by]', '', 'g');
    v_terms text[] := CASE
        WHEN coalesce(p_hashtags, p_words) IS NOT NULL
            THEN ARRAY(SELECT _spellings(term) FROM unnest(coalesce(p_hashtags, p_words)) AS term)
        WHEN v_plain !~ '[][\\^$.?*+(){}]' THEN string_to_array(v_plain, '|')
    END;
    -- ASCII and the scripts without case stay. Not so i, k and s, which have forms beyond ASCII.
    v_unsure CONSTANT text :=
        '[^ 0-9a-hjlm-rt-z\u0600-\u109F\u1100-\u11FF\u3000-\u9FFF\uAC00-\uD7A3\U0001F000-\U0001FFFF]';
BEGIN
    RETURN (
        SELECT array_agg(DISTINCT '%' || replace(rough, ' ', '%') || '%')
        FROM
            unnest(v_terms) AS term,
            -- A space stands for what has no fixed length.
            regexp_replace(lower(term COLLATE "C"), '[sſ]{2}|[ßẞ\u00A0]', ' ', 'g') AS spaced,
            btrim(regexp_replace(spaced, v_unsure, '_', 'g'), '_ ') AS rough
        -- Beyond a few terms, the pattern alone is quicker.
        HAVING count(DISTINCT rough) <= 4 AND bool_and(rough <> '')
    );
END
$$;

COMMENT ON FUNCTION _text_sieve IS 'LIKE patterns of which every text that passes these filters matches one, or NULL.';
GRANT EXECUTE ON FUNCTION _text_sieve TO geotweets_reader;
