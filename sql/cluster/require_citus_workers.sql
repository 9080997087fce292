CREATE OR REPLACE FUNCTION _require_citus_workers(p_hour timestamp DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_silent text := (SELECT string_agg(name, ', ') FROM _citus_workers() WHERE NOT answers);
BEGIN
    IF v_silent IS NOT NULL THEN
        RAISE '%no answer from Citus worker %', coalesce(_hour_label(p_hour) || ' failed: ', ''), v_silent
            USING
                ERRCODE = 'connection_failure',
                HINT = 'Start it, or if it is new, run `geotweets install`. Then call again. Finished work stays.';
    END IF;
END
$$;

COMMENT ON FUNCTION _require_citus_workers IS 'Fails, with their names, if workers of the cluster are down.';
