CREATE OR REPLACE FUNCTION _day_span(p_first_day date, p_last_day date)
RETURNS tsrange
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF p_first_day > p_last_day THEN
        RAISE 'the first day is after the last' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    -- greatest and least skip a NULL, and both ends stay within what the feeder can spell.
    RETURN tsrange(greatest(p_first_day, '1970-01-01'), least(p_last_day, '9999-12-30') + 1);
END
$$;

COMMENT ON FUNCTION _day_span IS 'The hours of these days, both included. NULL leaves an end open.';
GRANT EXECUTE ON FUNCTION _day_span TO geotweets_reader;
