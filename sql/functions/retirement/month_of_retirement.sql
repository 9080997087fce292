CREATE OR REPLACE FUNCTION _month_of_retirement(p_call _calls)
RETURNS date
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF p_call.step <> '_check_for_retirement' THEN
        RAISE 'call % retires no month', p_call.call_id USING ERRCODE = 'invalid_parameter_value';
    END IF;
    RETURN (p_call.arguments ->> 'month')::date;
END
$$;

COMMENT ON FUNCTION _month_of_retirement IS 'The month that a call of retire_month is about.';
