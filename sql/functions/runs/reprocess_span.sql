CREATE OR REPLACE FUNCTION _reprocess_span(p_first_day date, p_last_day date)
RETURNS tsrange
LANGUAGE plpgsql IMMUTABLE
SET search_path FROM CURRENT
AS $$
BEGIN
    -- A reprocess can remove tweets, so neither end is ever open.
    IF p_first_day IS NULL THEN
        RAISE 'a reprocess needs a day' USING ERRCODE = 'null_value_not_allowed';
    END IF;
    RETURN _day_span(p_first_day, coalesce(p_last_day, p_first_day));
END
$$;

COMMENT ON FUNCTION _reprocess_span IS 'The hours that reprocess and its preview cover.';
GRANT EXECUTE ON FUNCTION _reprocess_span TO geotweets_operator;
