CREATE OR REPLACE FUNCTION _find_changes(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    PERFORM _stage_successors(p_hour);

    INSERT INTO pg_temp.changes (change, message_id)
    SELECT 'remove', message_id
    FROM (
        SELECT message_id FROM _lost_ids(p_hour)
        EXCEPT
        SELECT message_id FROM pg_temp.rivals WHERE is_imported OR NOT we_win
    ) AS lost
    WHERE NOT EXISTS (SELECT FROM pg_temp.staged_rows AS s WHERE s.message_id = lost.message_id OFFSET 0)
        AND EXISTS (SELECT FROM _stored_row(lost.message_id));

    -- By bucket, so that a stray id does not have all that lies between read from final_db.
    PERFORM _compare_rows(min(lowest), max(highest))
    FROM (
        SELECT bucket, lowest, highest FROM pg_temp.staged_ids
        UNION ALL
        SELECT _id_bucket(message_id), message_id, message_id FROM pg_temp.rivals WHERE we_win
    ) AS wanted
    GROUP BY bucket;
    DELETE FROM pg_temp.changes WHERE message_id IN (SELECT message_id FROM pg_temp.rivals WHERE NOT we_win);

    -- A successor that was imported has no file. It was set aside, unless it equals the row it lost to.
    INSERT INTO pg_temp.changes
    SELECT 'change', d.message_id, ROW(d.*)::final_db
    FROM pg_temp.rivals AS r JOIN _displaced_imports AS d USING (message_id)
    WHERE r.we_won AND NOT r.we_win;
END
$$;

COMMENT ON FUNCTION _find_changes IS 'Compares each row that the staged hour should give with final_db.';
