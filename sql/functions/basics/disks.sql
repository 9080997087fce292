-- The free room on each disk that the pipeline writes to.

-- Names the disks that would fall below min_free_gb. p_needs has the bytes for those things of _disks that count.
CREATE OR REPLACE FUNCTION _short_disks(p_needs jsonb, p_rows regclass DEFAULT NULL)
RETURNS text
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT string_agg(format(
        'the disk of %s (%s) has %s free, and needs %s%s for min_free_gb',
        folder, array_to_string(holds, ', '), pg_size_pretty(free),
        pg_size_pretty(nullif(needed, 0)) || ' for the work and ', pg_size_pretty(reserve)
    ), '; ')
    FROM
        _disks(p_rows),
        (SELECT round(min_free_gb * pg_size_bytes('1 GB')) FROM settings) AS s (reserve),
        LATERAL (SELECT round(share * sum((p_needs ->> what)::numeric)) FROM unnest(holds) AS what) AS n (needed)
    WHERE free < reserve + needed;
$$;

-- Each disk that a load writes to, and its share of which of final_db, staging, WAL and exports. Or for a partition.
CREATE OR REPLACE FUNCTION _disks(p_rows regclass DEFAULT NULL)
RETURNS TABLE (folder text, free bigint, holds text[], share numeric, citus_worker text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    WITH places (place, what, path) AS (
        -- A program starts in the server's data directory, where each tablespace has a link.
        SELECT
            place, what,
            CASE WHEN t.spcname = 'pg_default' THEN 'base' ELSE 'pg_tblspc/' || t.oid END
        FROM pg_database AS d
        CROSS JOIN pg_class AS c
        CROSS JOIN LATERAL (
            VALUES
                (1, 'final_db', coalesce(nullif(c.reltablespace, 0), d.dattablespace)),
                (2, 'staging', d.dattablespace)
        ) AS stored (place, what, tablespace)
        JOIN pg_tablespace AS t ON t.oid = stored.tablespace
        WHERE d.datname = current_database() AND c.oid = coalesce(p_rows, 'final_db'::regclass)
        UNION ALL
        SELECT 3, 'WAL', 'pg_wal'
        UNION ALL
        SELECT 4, 'exports', output_dir FROM settings WHERE export_format <> 'off'
    )
    (
        SELECT (array_agg(found.folder ORDER BY place))[1], min(found.free), array_agg(what ORDER BY place), 1, NULL
        FROM jsonb_to_recordset(_ask_program(VARIADIC 'disks'::text || ARRAY(SELECT DISTINCT path FROM places)))
            AS found (path text, folder text, device text, free bigint)
        JOIN places USING (path)
        WHERE what <> 'final_db' OR NOT _is_distributed()
        GROUP BY found.device
        ORDER BY min(place)
    )
    UNION ALL
    SELECT 'Citus worker ' || name, free, '{final_db, WAL}', share, name FROM _citus_disks();
$$;
