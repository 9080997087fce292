CREATE OR REPLACE FUNCTION _hours_of_month(p_month date)
RETURNS tsmultirange
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT multirange(tsrange(p_month, p_month + interval '1 month')) + coalesce(range_agg(_hour_span(hour)), '{}')
    FROM _files
    WHERE hour IS NOT NULL AND file_id IN (SELECT _files_of_month(p_month));
$$;

COMMENT ON FUNCTION _hours_of_month IS 'A month''s own hours, and all others with a file that holds one of its ids.';
