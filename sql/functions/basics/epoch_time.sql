CREATE OR REPLACE FUNCTION epoch_time(p_milliseconds bigint)
RETURNS timestamp
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN timestamp 'epoch' + p_milliseconds * interval '1 millisecond';

COMMENT ON FUNCTION epoch_time IS 'Epoch milliseconds as a UTC time: the reverse of as_epoch.';
GRANT EXECUTE ON FUNCTION epoch_time TO geotweets_reader;
