CREATE OR REPLACE FUNCTION _insert_new_hour(p_hour timestamp)
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET enable_sort = off
SET plan_cache_mode = force_custom_plan  -- Only so are the arrays hashed.
AS $$
DECLARE
    v_added bigint;
    v_contested bigint[];
BEGIN
    IF EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
        -- An hour of a month that is being restored is as good as new, unless it has tweets to remove.
        IF NOT EXISTS (SELECT FROM _files JOIN _refills USING (file_id) WHERE hour = p_hour) THEN
            RETURN NULL;
        ELSIF EXISTS (SELECT FROM _lost_ids(p_hour)) THEN
            RETURN NULL;
        END IF;
    END IF;
    -- Provenance says that final_db has none of the other ids, so no row needs a look first.
    v_contested := ARRAY(SELECT message_id FROM pg_temp._rivals);
    INSERT INTO final_db SELECT * FROM pg_temp.merged_table WHERE message_id <> ALL (v_contested);
    GET DIAGNOSTICS v_added = ROW_COUNT;

    PERFORM _compare_rows(array_agg(message_id)) FROM pg_temp._rivals WHERE we_win HAVING count(*) > 0;
    RETURN v_added;
EXCEPTION WHEN unique_violation OR internal_error THEN  -- Citus gives the first the code of the second.
    RETURN NULL;  -- Someone wrote to final_db by hand, or a restored hour has tweets of another month.
END
$$;

COMMENT ON FUNCTION _insert_new_hour IS
'The quick way for an hour that final_db lacks. Gives the rows added, or NULL if every row must be compared.';
