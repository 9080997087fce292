CREATE OR REPLACE FUNCTION _ascii_lower(p_texts text[])
RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$
    SELECT ARRAY(
        SELECT pg_catalog.lower(pg_catalog.ltrim(item, '@') COLLATE "C") FROM pg_catalog.unnest(p_texts) AS item
    );
$$;

COMMENT ON FUNCTION _ascii_lower IS
'Language codes or user names without an @ and in small letters, whatever the locale.';
GRANT EXECUTE ON FUNCTION _ascii_lower TO geotweets_reader;
