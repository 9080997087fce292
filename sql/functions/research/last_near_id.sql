CREATE OR REPLACE FUNCTION _last_near_id(p_to timestamp)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN first_id_at(coalesce(p_to, 'infinity') + interval '61 s');

COMMENT ON FUNCTION _last_near_id IS 'The highest id of a tweet before this time that is not off time.';
GRANT EXECUTE ON FUNCTION _last_near_id TO geotweets_reader;
