CREATE OR REPLACE FUNCTION _hour_label(p_hour timestamp)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_char(p_hour, 'YYYY-MM-DD HH24:00');

COMMENT ON FUNCTION _hour_label IS 'An hour as messages spell it, whatever the DateStyle.';
GRANT EXECUTE ON FUNCTION _hour_label TO geotweets_reader;
