CREATE OR REPLACE FUNCTION _count_changes(OUT added bigint, OUT changed bigint, OUT removed bigint)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT
        count(*) FILTER (WHERE change = 'add'),
        count(*) FILTER (WHERE change = 'change'),
        count(*) FILTER (WHERE change = 'remove')
    FROM pg_temp._changes;
$$;

COMMENT ON FUNCTION _count_changes IS 'The changes table in three numbers.';
