CREATE OR REPLACE FUNCTION _id_is_near(p_message_id bigint, p_from timestamp, p_to timestamp)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN p_message_id BETWEEN first_id_at(coalesce(p_from, '-infinity') - interval '61 s')
AND first_id_at(coalesce(p_to, 'infinity') + interval '61 s');

COMMENT ON FUNCTION _id_is_near IS 'Whether a tweet of these times may have this id without being off time.';
GRANT EXECUTE ON FUNCTION _id_is_near TO geotweets_reader;
