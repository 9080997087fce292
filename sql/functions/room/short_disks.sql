CREATE OR REPLACE FUNCTION _short_disks(p_needs jsonb, p_rows regclass DEFAULT NULL)
RETURNS text
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT string_agg(format(
        'the disk of %s (%s) has %s free, and needs %s for the work and %s for min_free_gb',
        folder, array_to_string(holds, ', '), pg_size_pretty(free), pg_size_pretty(needed), pg_size_pretty(reserve)
    ), '; ')
    FROM
        _disks(p_rows),
        (SELECT round(min_free_gb * pg_size_bytes('1 GB')) FROM settings) AS s (reserve),
        LATERAL (SELECT round(share * sum((p_needs ->> what)::numeric)) FROM unnest(holds) AS what) AS n (needed)
    WHERE free < reserve + needed;
$$;

COMMENT ON FUNCTION _short_disks IS
'Names the disks that would fall below min_free_gb. p_needs has the bytes for those things of _disks that count.';
