CREATE OR REPLACE FUNCTION _plan_changes(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    INSERT INTO pg_temp._changes (change, message_id)
    SELECT 'remove', message_id
    FROM _stored_rows(ARRAY(
        SELECT message_id FROM _lost_ids(p_hour) AS lost
        WHERE NOT EXISTS (SELECT FROM pg_temp._staged_tweets AS s WHERE s.message_id = lost.message_id OFFSET 0)
        EXCEPT
        SELECT message_id FROM pg_temp._rivals WHERE is_imported OR NOT we_win
    ));

    PERFORM _compare_rows(ARRAY(SELECT unnest(ids) FROM pg_temp._staged_ids));

    -- A successor that was imported has no file. It was set aside, unless it equals the row it lost to.
    INSERT INTO pg_temp._changes
    SELECT 'change', d.message_id, ROW(d.*)::final_db
    FROM pg_temp._rivals AS r JOIN _displaced_imports AS d USING (message_id)
    WHERE r.we_won AND NOT r.we_win;
END
$$;

COMMENT ON FUNCTION _plan_changes IS 'Fills the changes table with all that makes final_db agree with the staged hour.';
