CREATE OR REPLACE FUNCTION _fetch_from_workers(p_lowest bigint, p_highest bigint, p_only bigint[])
RETURNS SETOF final_db
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM final_db
    WHERE message_id BETWEEN p_lowest AND p_highest AND (p_only IS NULL OR message_id = ANY (p_only));
END
$$;

COMMENT ON FUNCTION _fetch_from_workers IS
'Rows to join with the staging. If the join named final_db, Citus would write both sides to files first.';
