CREATE OR REPLACE FUNCTION _missing_indexes()
RETURNS TABLE (month date, partition regclass, name text, columns text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT date_trunc('month', id_time(coalesce(lower(p.ids), 0)))::date, p.partition, c.relname || suffix, columns
    FROM
        _partitions() AS p
        JOIN pg_class AS c ON c.oid = p.partition,
        (VALUES
            ('_by_user', 'user_id'),
            -- Many tweets share a cell, and a B-tree stores a repeated key once.
            (
                '_by_position',
                '(floor(least(greatest(latitude, -180), 180) * 10)::smallint), '
                '(floor(least(greatest(longitude, -180), 180) * 10)::smallint)'
            )
        ) AS wanted (suffix, columns)
    WHERE upper(p.ids) <= first_id_at(now())
        AND NOT EXISTS (
            SELECT FROM pg_index JOIN pg_class AS i ON i.oid = indexrelid
            WHERE indrelid = p.partition AND i.relname = c.relname || suffix AND indisvalid
        );
$$;

COMMENT ON FUNCTION _missing_indexes IS 'The indexes that index_months has yet to build, for the months that are over.';
GRANT EXECUTE ON FUNCTION _missing_indexes TO geotweets_reader;
