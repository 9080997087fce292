CREATE OR REPLACE FUNCTION _month_of_day(p_day date)
RETURNS date
LANGUAGE plpgsql IMMUTABLE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF (p_day BETWEEN '0001-01-01' AND id_time(9223372036854775807)) IS NOT TRUE THEN
        RAISE '% is no day of a month of tweets', p_day
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Write it as ''2020-09-01''.';
    END IF;
    RETURN date_trunc('month', greatest(p_day, id_time(0)))::date;
END
$$;

COMMENT ON FUNCTION _month_of_day IS 'The month whose partition has a day''s ids. The first also has all earlier days.';
