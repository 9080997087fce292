CREATE OR REPLACE FUNCTION _check_citus_workers()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT
        'Citus worker',
        answers,
        CASE
            WHEN answers THEN format('%s holds %s%% of final_db', name, round(100 * share))
            ELSE format('%s does not answer, or does not let geotweets_owner in', name)
        END,
        CASE WHEN NOT answers THEN 'Start it, or if it is new, run `geotweets install`.' END
    FROM _citus_workers();
$$;

COMMENT ON FUNCTION _check_citus_workers IS 'A part of doctor: every worker of a cluster can be reached.';
