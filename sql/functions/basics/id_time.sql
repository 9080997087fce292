CREATE OR REPLACE FUNCTION id_time(p_id bigint)
RETURNS timestamp
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN epoch_time((p_id >> 22) + 1288834974657);

COMMENT ON FUNCTION id_time IS 'The UTC time that a tweet id carries. Serial ids fall on 4 November 2010.';
GRANT EXECUTE ON FUNCTION id_time TO geotweets_reader;
