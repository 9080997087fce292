CREATE OR REPLACE FUNCTION _drop_forgotten_imports()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
AS $$
DECLARE
    v_gone bigint[];
BEGIN
    IF NOT _lock_forgotten() THEN
        RETURN;
    END IF;
    PERFORM _list_tweets(array_agg(message_id), p_request => NULL)
    FROM pg_temp._old_rows AS r
    WHERE EXISTS (SELECT FROM _forgotten_users AS f WHERE f.user_id = _plain_id(r.user_id) COLLATE "C" OFFSET 0)
    HAVING count(*) > 0;

    v_gone := _listed_tweets(ARRAY(SELECT message_id FROM pg_temp._old_rows));
    DELETE FROM pg_temp._old_rows WHERE message_id = ANY (v_gone);
END
$$;

COMMENT ON FUNCTION _drop_forgotten_imports IS
'Where forgetting meets an import: takes what is forgotten out of the staged rows.';
