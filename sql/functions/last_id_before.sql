CREATE OR REPLACE FUNCTION _last_id_before(p_time timestamp)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Past the end of the ids, first_id_at stops at the largest, which then lies before the time too.
RETURN coalesce(nullif(first_id_at(p_time), 9223372036854775807) - 1, 9223372036854775807);

COMMENT ON FUNCTION _last_id_before IS 'The highest tweet id that is earlier than a UTC time.';
GRANT EXECUTE ON FUNCTION _last_id_before TO geotweets_reader;
