CREATE OR REPLACE FUNCTION _stored_rows(p_ids bigint[])
RETURNS SETOF final_db
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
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

COMMENT ON FUNCTION _stored_rows IS 'The rows that final_db has for these ids.';
