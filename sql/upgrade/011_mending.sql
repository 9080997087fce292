-- Release 0.1.0 left an export in place when it merged its hour again with exports off.
DO $$
DECLARE
    v_outdated bigint;
BEGIN
    INSERT INTO _owed_exports
    SELECT DISTINCT hour
    FROM _export_files() AS e
    JOIN _hours AS h USING (hour)
    -- A merge writes its export while it runs. The minutes allow for a file server's clock.
    WHERE e.is_export AND to_timestamp(e.mtime_ns / 1e9) < h.merged_at - make_interval(secs => h.seconds, mins => 2);
    GET DIAGNOSTICS v_outdated = ROW_COUNT;
    IF v_outdated > 0 THEN
        RAISE NOTICE 'Exports that are older than their hour''s last merge: %. '
            'With exports on, `geotweets backfill` writes them again.', v_outdated;
    END IF;
END
$$;
