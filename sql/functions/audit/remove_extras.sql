CREATE OR REPLACE FUNCTION _remove_extras(p_call bigint)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_call _calls := _own_call(p_call, '_run_hour');
    v_span tsrange := tsrange((v_call.arguments ->> 'from')::timestamp, (v_call.arguments ->> 'to')::timestamp);
    v_ids bigint[];
    v_news text;
    v_export record;
BEGIN
    v_ids := ARRAY(SELECT _extra_rows(v_span));
    IF v_ids <> '{}' THEN
        PERFORM _lock_buckets(ARRAY(SELECT DISTINCT _id_bucket(unnest(v_ids))));
        PERFORM _clear_staging();
        -- Look again under the lock: a file may have claimed some of them meanwhile.
        INSERT INTO pg_temp._changes (change, message_id)
        SELECT 'remove', id FROM (SELECT _extra_rows(v_span) INTERSECT SELECT unnest(v_ids)) AS extra (id);
        PERFORM _apply_changes();
        INSERT INTO _history (action, removed, detail)
        SELECT 'remove', removed, format('removed %s rows of final_db that came from no file', removed)
        FROM _count_changes()
        RETURNING detail INTO v_news;
        RAISE NOTICE '%', v_news;
        TRUNCATE pg_temp._changes;
    END IF;

    -- Nothing could write such an export again, so it is only moved out of the way.
    FOR v_export IN SELECT * FROM _extra_exports(v_span, p_call) LOOP
        CONTINUE WHEN NOT _lock_hour(v_export.hour, p_wait => FALSE)
            OR EXISTS (SELECT FROM _files WHERE hour = v_export.hour);
        CONTINUE WHEN NOT _export_exists(v_export.path);  -- Another job was first.
        PERFORM _run_program(
            _shell_words('mv', '-f', v_export.path, v_export.path || '.extra'), 'rename an extra export'
        );
        RAISE NOTICE 'renamed % to *.extra: its hour has no files', _for_client(v_export.path);
    END LOOP;
END
$$;

COMMENT ON FUNCTION _remove_extras IS 'A step of reprocess: clears away rows and exports that came from no file.';
GRANT EXECUTE ON FUNCTION _remove_extras TO geotweets_operator;
