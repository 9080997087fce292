-- Each change to a month gives it a new version, by which a Parquet copy knows that it is outdated.

-- Gives the months of these ids a new version.
CREATE OR REPLACE FUNCTION _stamp_months(
    p_ids bigint[], p_is_refill boolean DEFAULT FALSE, p_is_erasure boolean DEFAULT FALSE
)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_months date[] := ARRAY(SELECT DISTINCT date_trunc('month', id_time(unnest(p_ids)))::date);
BEGIN
    -- Every extract reads the whole table, so earlier stamps go. One that is locked is another writer's to delete.
    DELETE FROM _month_stamps WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM _month_stamps
        WHERE month = ANY (v_months) AND (is_refill, is_erasure) = (p_is_refill, p_is_erasure)
        FOR UPDATE SKIP LOCKED
    ));
    INSERT INTO _month_stamps (month, is_refill, is_erasure) SELECT unnest(v_months), p_is_refill, p_is_erasure;
END
$$;

-- A month's version is random, so it does not repeat for other rows after a backup is recovered.
-- It has up to three parts: a restore changes the second, an erasure the third, and all else the first.
CREATE OR REPLACE FUNCTION _month_versions()
RETURNS TABLE (month date, version text)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT month, concat(
        bit_xor(stamp) FILTER (WHERE NOT is_refill AND NOT is_erasure),
        ' ', bit_xor(stamp) FILTER (WHERE is_refill),
        ' ' || bit_xor(stamp) FILTER (WHERE is_erasure)
    )
    FROM _month_stamps GROUP BY month;
$$;
GRANT EXECUTE ON FUNCTION _month_versions TO geotweets_reader;

-- Whether the staged hour is merged only to bring a month back, from the very files that it had before.
CREATE OR REPLACE FUNCTION _is_refill()
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM _refills) THEN
        RETURN FALSE;  -- Every hour comes here, and is spared the planning of the next query.
    END IF;
    RETURN (
        SELECT bool_or(f.file_id IN (SELECT file_id FROM _refills))
            AND bool_and(_is_same_version((s.size, s.mtime_ns, s.checksum), (f.size, f.mtime_ns, f.checksum)))
        FROM pg_temp._staged_files AS s LEFT JOIN _files AS f USING (path)
    ) IS TRUE;
END
$$;
