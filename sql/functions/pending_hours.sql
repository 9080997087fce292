CREATE OR REPLACE FUNCTION pending_hours(p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL)
RETURNS TABLE (hour timestamp, files bigint, bytes bigint)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
BEGIN
    PERFORM _prepare_staging();
    PERFORM _list_files(_day_span(p_first_day, p_last_day));
    RETURN QUERY
    SELECT l.hour, count(*), sum(greatest(l.size, 0))::bigint
    FROM pg_temp._listing AS l
    WHERE l.hour IN (SELECT p.hour FROM _pending() AS p)
    GROUP BY l.hour
    ORDER BY l.hour;
END
$$;

COMMENT ON FUNCTION pending_hours IS 'The hours that run_range would load, with the files and bytes to read.';
GRANT EXECUTE ON FUNCTION pending_hours TO geotweets_operator;
