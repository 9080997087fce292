CREATE OR REPLACE FUNCTION _extra_rows(p_span tsrange)
RETURNS SETOF bigint
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_from bigint := first_id_at(lower(p_span));
    v_last bigint := _last_id_before(upper(p_span));
    v_to bigint;
    v_known bigint[];
BEGIN
    -- Some minutes of ids at a time, which bounds the memory, and skipping where there are none.
    LOOP
        v_from := (SELECT min(message_id) FROM final_db WHERE message_id BETWEEN v_from AND v_last);
        EXIT WHEN v_from IS NULL;
        v_to := least(v_from | (1::bigint << 41) - 1, v_last);
        v_known := ARRAY(
            SELECT unnest(ids) FROM _file_ids WHERE bucket BETWEEN _id_bucket(v_from) AND _id_bucket(v_to)
        );
        RETURN QUERY
        SELECT message_id FROM (SELECT message_id FROM final_db WHERE message_id BETWEEN v_from AND v_to OFFSET 0) AS f
        WHERE coalesce(message_id <> ALL (v_known), FALSE);  -- coalesce spares the planner an estimate for each id.
        EXIT WHEN v_to = v_last;
        v_from := v_to + 1;
    END LOOP;
END
$$;

COMMENT ON FUNCTION _extra_rows IS 'The ids of this time in final_db that no file and no import accounts for.';
