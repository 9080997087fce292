CREATE OR REPLACE FUNCTION _erase_portion(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_number bigint := (_own_task(p_call, p_task, '_erase_portion')).input::bigint;
    v_portion _erasures;
    v_removed bigint;
BEGIN
    is_bad := FALSE;
    SELECT * INTO v_portion FROM _erasures WHERE erasure = v_number AND removed IS NULL FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;  -- Another call was first.
    END IF;

    IF v_portion.request IS NULL THEN
        -- Only an hour or an import that ran beside that load can have let a copy in.
        IF EXISTS (SELECT FROM _copies_of(v_portion.ids, p_but_hour => v_portion.hour)) THEN
            PERFORM _log_further_erasure(_erase_tweets(v_portion.ids));
        END IF;
        DELETE FROM _erasures WHERE erasure = v_number;
        RETURN;
    END IF;

    v_removed := _erase_tweets(v_portion.ids);
    UPDATE _erasures SET removed = v_removed WHERE erasure = v_number;
    IF v_removed > 0 OR p_task % 100 = 0 THEN
        news := _task_news(p_call, p_task, 'rows removed from final_db: ' || v_removed);
    END IF;
END
$$;

COMMENT ON FUNCTION _erase_portion IS 'A task of forgetting: takes one portion of tweets out of the database.';
GRANT EXECUTE ON FUNCTION _erase_portion TO geotweets_operator;
