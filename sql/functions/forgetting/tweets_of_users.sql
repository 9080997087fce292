CREATE OR REPLACE FUNCTION _tweets_of_users(p_spellings text[], p_lowest bigint, p_highest bigint)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_spellings text[] := p_spellings;
    v_ids bigint[];
    v_detached name;
BEGIN
    -- An import keeps user_id as its table had it, which may be as pandas prints a double.
    IF EXISTS (SELECT FROM _imports) THEN
        v_spellings := v_spellings || ARRAY(
            SELECT unnest(ARRAY[id || '.0', id::float8::text]) FROM unnest(p_spellings) AS id
        );
    END IF;
    SELECT array_agg(message_id) INTO v_ids
    FROM final_db
    WHERE message_id BETWEEN p_lowest AND p_highest AND user_id = ANY (v_spellings);
    -- No file would tell of a row that was imported into a partition which is now detached.
    FOR v_detached IN
        SELECT _partition_name(month) FROM missing_months(id_time(p_lowest)::date, id_time(p_highest)::date)
        WHERE state = 'detached'
    LOOP
        EXECUTE format('SELECT $1 || ARRAY(SELECT message_id FROM %I WHERE user_id = ANY ($2))', v_detached)
        INTO v_ids USING v_ids, v_spellings;
    END LOOP;
    RETURN v_ids || ARRAY(
        SELECT message_id FROM _displaced_imports
        WHERE message_id BETWEEN p_lowest AND p_highest AND user_id = ANY (v_spellings)
    );
END
$$;

COMMENT ON FUNCTION _tweets_of_users IS 'The tweets in a range of ids that the database has from these users.';
