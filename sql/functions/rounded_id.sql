CREATE OR REPLACE FUNCTION _rounded_id(p_id bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(p_id, 9223372036854774784)::float8::bigint;  -- The bound is the last double that is a bigint.

COMMENT ON FUNCTION _rounded_id IS 'What is left of an id that has passed through a double.';
GRANT EXECUTE ON FUNCTION _rounded_id TO geotweets_reader;
