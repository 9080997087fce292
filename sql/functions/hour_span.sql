CREATE OR REPLACE FUNCTION _hour_span(p_hour timestamp)
RETURNS tsrange
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF p_hour IS NULL OR NOT isfinite(p_hour) OR p_hour <> date_trunc('hour', p_hour) THEN
        RAISE '% is not a whole hour', p_hour
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Write it as ''2020-09-11 05:00''.';
    END IF;
    RETURN tsrange(p_hour, p_hour + interval '1 hour');
END
$$;

COMMENT ON FUNCTION _hour_span IS 'One hour as a range. Refuses a time that is not on the hour.';
GRANT EXECUTE ON FUNCTION _hour_span TO geotweets_reader;
