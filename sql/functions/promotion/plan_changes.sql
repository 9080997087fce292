CREATE OR REPLACE FUNCTION _plan_changes(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    INSERT INTO pg_temp._changes (change, message_id)
    SELECT 'remove', message_id
    FROM (
        SELECT message_id FROM _lost_ids(p_hour)
        EXCEPT
        SELECT message_id FROM pg_temp._rivals WHERE is_imported OR NOT we_win
    ) AS lost
    WHERE NOT EXISTS (SELECT FROM pg_temp._staged_tweets AS s WHERE s.message_id = lost.message_id OFFSET 0)
        AND EXISTS (SELECT FROM _stored_row(lost.message_id));

    -- By bucket, so that a stray id does not have all that lies between read from final_db.
    PERFORM _compare_rows(min(lowest), max(highest)) FROM pg_temp._staged_ids GROUP BY bucket;
    DELETE FROM pg_temp._changes WHERE message_id IN (SELECT message_id FROM pg_temp._rivals WHERE NOT we_win);

    -- A successor that was imported has no file. It was set aside, unless it equals the row it lost to.
    INSERT INTO pg_temp._changes
    SELECT 'change', d.message_id, ROW(d.*)::final_db
    FROM pg_temp._rivals AS r JOIN _displaced_imports AS d USING (message_id)
    WHERE r.we_won AND NOT r.we_win;
END
$$;

COMMENT ON FUNCTION _plan_changes IS 'Fills the changes table with all that makes final_db agree with the staged hour.';
