CREATE OR REPLACE FUNCTION _shell_words(VARIADIC p_words text[])
RETURNS text
LANGUAGE sql IMMUTABLE
SET search_path FROM CURRENT
AS $$
    SELECT string_agg('''' || replace(word, '''', '''"''"''') || '''', ' ' ORDER BY place)
    FROM unnest(p_words) WITH ORDINALITY AS w (word, place);
$$;

COMMENT ON FUNCTION _shell_words IS 'Quotes each word for /bin/sh. All that reaches a shell passes here.';
