CREATE OR REPLACE FUNCTION _hours_on_their_way_back(p_hours timestamp[])
RETURNS SETOF timestamp
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    WITH near AS (
        -- A tweet's time may lie just outside the month of its id.
        SELECT date_trunc('month', hour + shift)::date AS month, array_agg(hour) AS hours
        FROM unnest(p_hours) AS hour, unnest('{-1 hour, 1 hour}'::interval[]) AS shift
        GROUP BY 1
    )
    SELECT DISTINCT unnest(hours)
    FROM near
    WHERE CASE
        WHEN month IN (SELECT r.month FROM _refills AS r) OR NOT _is_partition(_partition_name(month))
            AND to_regclass(quote_ident(_partition_name(month))) IS NOT NULL
        THEN (_month_state(month)).state IN ('partly restored', 'detached')
    END;
$$;

COMMENT ON FUNCTION _hours_on_their_way_back IS
'Those of these hours whose month is detached or being restored. The metrics keep their counts until it is whole.';
