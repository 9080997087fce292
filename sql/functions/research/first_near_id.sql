CREATE OR REPLACE FUNCTION _first_near_id(p_from timestamp)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN first_id_at(coalesce(p_from, '-infinity') - interval '61 s');

COMMENT ON FUNCTION _first_near_id IS 'The lowest id of a tweet from this time on that is not off time.';
GRANT EXECUTE ON FUNCTION _first_near_id TO geotweets_reader;
