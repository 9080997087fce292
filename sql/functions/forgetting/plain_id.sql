CREATE OR REPLACE FUNCTION _plain_id(p_spelling text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN p_spelling ~ '^[0-9]+([.]0*)?$' THEN split_part(p_spelling, '.', 1)
    -- Only the cast to bigint gives every digit of a double. Larger ones are no bigint.
    WHEN p_spelling ~ '^([1-9]([.][0-9]+)?[eE][+]?(0?[0-9]|1[0-7])|[1-8]([.][0-9]+)?[eE][+]?18)$'
        THEN p_spelling::float8::bigint::text
    ELSE p_spelling
END;

COMMENT ON FUNCTION _plain_id IS 'An id in digits, also if it is written like 12.0 or 1.3e+18.';
