CREATE OR REPLACE FUNCTION _hour_number(p_hour timestamp)
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (as_epoch(p_hour) / 3600000)::integer;

COMMENT ON FUNCTION _hour_number IS 'An hour in four bytes, for a lock or a staged row.';
GRANT EXECUTE ON FUNCTION _hour_number TO geotweets_reader;
