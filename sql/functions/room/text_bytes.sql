CREATE OR REPLACE FUNCTION _text_bytes(p_path text, p_size bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN greatest(p_size, 0) * CASE WHEN p_path ILIKE '%sv' THEN 1 ELSE 3 END;

COMMENT ON FUNCTION _text_bytes IS 'About how much text a file holds: a compressed one inflates threefold.';
