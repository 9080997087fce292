-- The indexes that index_months gives each month that is over.

CREATE OR REPLACE FUNCTION _build_next_index()
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET default_tablespace = ''
AS $$
DECLARE
    v_started timestamptz := clock_timestamp();
    v_index record;
    v_tablespace name;
BEGIN
    PERFORM _lock_out_install();
    PERFORM pg_advisory_xact_lock('final_db_off_time'::regclass::oid::integer, 0);  -- Two calls take turns.
    SELECT * INTO v_index FROM _missing_indexes() ORDER BY month, name LIMIT 1;
    IF NOT FOUND THEN
        RETURN FALSE;
    END IF;

    PERFORM _require_room_for_index(v_index.partition);

    -- Keeps out this month's writers, and no reader. ANALYZE needs a little more than CREATE INDEX.
    PERFORM _lock_table(v_index.partition, 'SHARE ROW EXCLUSIVE');
    v_tablespace := _tablespace_of(v_index.partition);
    EXECUTE format(
        'CREATE INDEX %I ON %s (%s) %s',
        v_index.name, v_index.partition, v_index.columns, 'TABLESPACE ' || quote_ident(v_tablespace)
    );
    -- Autovacuum never looks at a finished month again, and the planner needs the cells' statistics.
    IF NOT EXISTS (SELECT FROM _missing_indexes() WHERE partition = v_index.partition) THEN
        EXECUTE format('ANALYZE %s', v_index.partition);
    END IF;
    RAISE NOTICE 'built % (%, % s)',
        v_index.name,
        CASE WHEN _is_distributed() THEN 'on the workers'
            ELSE pg_size_pretty(pg_relation_size(quote_ident(v_index.name))) END,
        round(extract(EPOCH FROM clock_timestamp() - v_started), 1);
    RETURN TRUE;
END
$$;

COMMENT ON FUNCTION _build_next_index IS 'A step of index_months: builds one index. False when none was missing.';
GRANT EXECUTE ON FUNCTION _build_next_index TO geotweets_operator;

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

CREATE OR REPLACE FUNCTION _unindexed_months()
RETURNS text[]
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT ARRAY(SELECT DISTINCT to_char(month, 'YYYY-MM') FROM _missing_indexes() ORDER BY 1);
$$;

COMMENT ON FUNCTION _unindexed_months IS 'The months that index_months has yet to index, as 2020-09.';
GRANT EXECUTE ON FUNCTION _unindexed_months TO geotweets_reader;
