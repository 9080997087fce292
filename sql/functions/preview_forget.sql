CREATE OR REPLACE FUNCTION preview_forget(
    p_ids bigint[] DEFAULT NULL, p_user_ids text[] DEFAULT NULL,
    OUT tweets bigint, OUT hours bigint, OUT not_loaded bigint, OUT files text[], OUT already_forgotten bigint,
    OUT users_not_loaded bigint, OUT users_already_forgotten bigint, OUT export_bytes bigint,
    OUT rounded_entries bigint[], OUT rounded_user_entries bigint[], OUT users jsonb, OUT not_searched jsonb,
    OUT unchecked_data_dir text
)
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
AS $$
    SELECT * FROM jsonb_to_record(_preview_request(p_ids, p_user_ids)) AS (
        tweets bigint, hours bigint, not_loaded bigint, files text[], already_forgotten bigint,
        users_not_loaded bigint, users_already_forgotten bigint, export_bytes bigint,
        rounded_entries bigint[], rounded_user_entries bigint[], users jsonb, not_searched jsonb,
        unchecked_data_dir text
    );
$$;

COMMENT ON FUNCTION preview_forget IS 'What the database knows of these tweets and users. It changes nothing.';
GRANT EXECUTE ON FUNCTION preview_forget TO geotweets_operator;
