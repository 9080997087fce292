CREATE OR REPLACE FUNCTION _default_lookback()
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 14;

COMMENT ON FUNCTION _default_lookback IS 'The days that a daily run loads, unless it is given another number.';
GRANT EXECUTE ON FUNCTION _default_lookback TO geotweets_reader;
