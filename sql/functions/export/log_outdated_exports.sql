CREATE OR REPLACE FUNCTION _log_outdated_exports()
RETURNS bigint
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT _prepare_staging();
    WITH logged AS (
        INSERT INTO _owed_exports
        SELECT DISTINCT hour
        FROM _examine_exports(ARRAY(SELECT hour FROM _hours)) AS e
        JOIN _hours AS h USING (hour)
        -- A merge writes its export while it runs. The minutes allow for a file server's clock.
        WHERE e.written_at < h.merged_at - make_interval(secs => h.seconds, mins => 2)
        ON CONFLICT DO NOTHING
        RETURNING hour
    )
    SELECT count(*) FROM logged;
$$;

COMMENT ON FUNCTION _log_outdated_exports IS
'For an upgrade from 0.1.0, which left an export in place when it merged its hour again with exports off.';
