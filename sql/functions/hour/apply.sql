-- Writing a plan to final_db, and reading rows of final_db by their ids.

-- Give the hour if _plan_hour found it new. The result is the number of rows added beside those of _changes.
CREATE OR REPLACE FUNCTION _apply_plan(p_new_hour timestamp DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_inserted bigint := CASE WHEN p_new_hour IS NOT NULL THEN _insert_unrivalled(p_new_hour) ELSE 0 END;
    v_count bigint := (SELECT count(*) FROM pg_temp._changes);
    v_ids bigint[];
    v_columns text;
BEGIN
    IF v_count > 100 THEN
        ANALYZE pg_temp._changes (change, message_id);
    END IF;
    PERFORM _note_disputed_authors();
    PERFORM _note_for_metrics(p_after_insert => v_inserted > 0);
    PERFORM _stamp_months(ARRAY(
        SELECT unnest(ARRAY[lowest, highest]) FROM pg_temp._staged_ids WHERE v_inserted > 0
        UNION ALL
        SELECT unnest(ARRAY[min(message_id), max(message_id)]) FROM pg_temp._changes GROUP BY _id_bucket(message_id)
    ), _is_refill());
    IF v_count = 0 THEN
        RETURN v_inserted;
    END IF;
    PERFORM _set_imports_aside() WHERE EXISTS (SELECT FROM pg_temp._rivals WHERE is_imported);

    FOR v_ids IN
        SELECT ids FROM _id_portions(ARRAY(SELECT message_id FROM pg_temp._changes WHERE change = 'remove'))
    LOOP
        DELETE FROM final_db WHERE message_id = ANY (v_ids);
        INSERT INTO _thinned_months SELECT DISTINCT date_trunc('month', id_time(unnest(v_ids)));
    END LOOP;

    -- Apart from the changed rows, because ON CONFLICT takes half as long again.
    INSERT INTO final_db SELECT (tweet).* FROM pg_temp._changes WHERE change = 'add';
    SELECT string_agg(format('%1$I = excluded.%1$I', attname), ', ') INTO v_columns
    FROM pg_attribute
    WHERE attrelid = 'final_db'::regclass AND attnum > 1 AND NOT attisdropped;
    EXECUTE
        'INSERT INTO final_db SELECT (tweet).* FROM pg_temp._changes WHERE change = ''change'' '
        'ON CONFLICT (message_id) DO UPDATE SET ' || v_columns;
    RETURN v_inserted;
END
$$;

-- The provenance says that final_db has none of these tweets, so no row needs a look first.
CREATE OR REPLACE FUNCTION _insert_unrivalled(p_hour timestamp, OUT inserted bigint)
LANGUAGE plpgsql
SET enable_sort = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_contested bigint[] := ARRAY(SELECT message_id FROM pg_temp._rivals);
BEGIN
    INSERT INTO final_db SELECT * FROM pg_temp.merged_table WHERE message_id <> ALL (v_contested);
    GET DIAGNOSTICS inserted = ROW_COUNT;
EXCEPTION WHEN unique_violation OR internal_error THEN  -- Citus gives the first the code of the second.
    -- Someone wrote to final_db by hand, or a restored hour has tweets of another month. So we plan anew.
    SET LOCAL enable_sort = on;
    DELETE FROM pg_temp._changes;
    PERFORM _compare_hour(p_hour);
    inserted := 0;
END
$$;

-- The rows that final_db has for these ids.
CREATE OR REPLACE FUNCTION _stored_rows(p_ids bigint[])
RETURNS SETOF final_db
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_portion record;
BEGIN
    FOR v_portion IN SELECT * FROM _id_portions(p_ids) LOOP
        RETURN QUERY
        SELECT *
        FROM (
            SELECT * FROM final_db
            WHERE message_id BETWEEN v_portion.lowest AND v_portion.highest
                AND (v_portion.is_dense OR message_id = ANY (v_portion.ids))
            OFFSET 0
        ) AS near
        WHERE message_id = ANY (v_portion.ids);
    END LOOP;
END
$$;

-- Splits ids into portions for one statement on final_db each, so that the cost follows the ids and not their spread.
CREATE OR REPLACE FUNCTION _id_portions(p_ids bigint[])
RETURNS TABLE (lowest bigint, highest bigint, ids bigint[], is_dense boolean)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
SET work_mem = '64MB'
SET jit = off
AS $$
    WITH quarters AS (
        -- Reading a whole range beats looking up each id, if the ids are a good part of what
        -- the archive has there. The provenance tells that by its size, 8 bytes an id.
        SELECT *, cardinality(ids) >= 100 AND cardinality(ids) * 8 * 4 >= (
            SELECT coalesce(sum(pg_column_size(i.ids)), 0) FROM _file_ids AS i
            WHERE i.bucket BETWEEN _id_bucket(lowest) AND _id_bucket(highest)
        ) AS is_dense
        FROM (
            SELECT min(id) AS lowest, max(id) AS highest, array_agg(id) AS ids
            FROM (SELECT unnest(p_ids)) AS given (id)
            GROUP BY _id_bucket(id) >> 4
        ) AS quarter_hour
    )
    SELECT * FROM quarters WHERE is_dense
    UNION ALL
    SELECT min(id), max(id), array_agg(id), FALSE
    FROM (
        SELECT id, row_number() OVER (ORDER BY id) AS place FROM quarters, unnest(ids) AS id WHERE NOT is_dense
    ) AS thin
    GROUP BY date_trunc('month', id_time(id)), place / 10000;
$$;
