CREATE OR REPLACE FUNCTION _start_import(p_source regclass, p_batch_rows integer, p_jobs integer)
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_table pg_class := (SELECT c FROM pg_class AS c WHERE oid = p_source);
    v_is_indexed boolean := _is_indexed_by_id(p_source);
    v_has_places boolean := v_table.relkind IN ('r', 'p', 'm');
    v_after bigint := coalesce((SELECT resume_after FROM _imports WHERE source = p_source::text), 0);
    v_batch_rows bigint := greatest(p_batch_rows, 1);
    v_rows bigint;
    v_call _calls := _open_call(
        '_import_task',
        CASE WHEN v_table.relpersistence = 't' THEN 1 ELSE p_jobs END,  -- No other connection sees a temporary table.
        jsonb_build_object(
            'source', p_source::text, 'columns', _import_columns(p_source),
            -- A view that converts times must give every connection the same rows.
            'settings', jsonb_build_object(
                'TimeZone', current_setting('TimeZone'), 'DateStyle', current_setting('DateStyle')
            )
        )
    );
BEGIN
    IF v_after > 0 THEN
        RAISE NOTICE 'resuming after tweet %', v_after;
    END IF;
    PERFORM _survey_import(v_call.call_id, p_source, v_after, p_note_places => v_has_places AND NOT v_is_indexed);

    IF NOT v_is_indexed AND NOT v_has_places THEN
        -- Every task must read the whole view, so there are few, and they must fit on the disk.
        v_rows := (SELECT sum(rows) FROM _import_pieces WHERE call_id = v_call.call_id);
        IF v_rows > 100000000 THEN
            RAISE '% has over 100 million rows, and no index to find its ids', p_source USING
                ERRCODE = 'program_limit_exceeded',
                HINT = 'Index what its message_id comes from, or import the table itself.';
        END IF;
        v_batch_rows := greatest(v_batch_rows, v_rows / 20);
    END IF;

    INSERT INTO _tasks (call_id, task, batch, input, db_bytes)
    SELECT
        v_call.call_id, row_number() OVER in_order, row_number() OVER in_order,
        jsonb_build_object('lowest', min(lowest), 'highest', max(highest)),
        sum(rows) * (SELECT row_bytes FROM _load_rates())
    FROM (
        SELECT lowest, highest, rows, div(sum(rows) OVER (ORDER BY lowest) - rows, v_batch_rows) AS share
        FROM _import_pieces
        WHERE call_id = v_call.call_id
    ) AS shared
    GROUP BY share
    WINDOW in_order AS (ORDER BY share);

    INSERT INTO _files (path, feed) VALUES (p_source::text, 'import') ON CONFLICT (path) DO NOTHING;
    INSERT INTO _imports VALUES (p_source::text, v_after)
    ON CONFLICT (source) DO UPDATE SET resume_after = excluded.resume_after;
    RETURN v_call.call_id;
END
$$;

COMMENT ON FUNCTION _start_import IS
'A step of import_table: checks the old table, and opens a call to copy what is left.';
