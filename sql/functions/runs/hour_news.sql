CREATE OR REPLACE FUNCTION _hour_news(p_hour timestamp, p_state text, p_detail text)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN format('%s %s: %s', _hour_label(p_hour), p_state, p_detail);

COMMENT ON FUNCTION _hour_news IS 'An attempt at an hour, as its notice words it.';
GRANT EXECUTE ON FUNCTION _hour_news TO geotweets_reader;
