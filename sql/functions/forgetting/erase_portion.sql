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

    v_removed := _erase_tweets(v_portion.ids);
    IF v_portion.request IS NULL THEN
        PERFORM _log_further_erasure(v_removed);
        DELETE FROM _erasures WHERE erasure = v_number;
    ELSE
        UPDATE _erasures SET removed = v_removed WHERE erasure = v_number;
        news := _task_news(p_call, p_task, 'rows removed from final_db: ' || v_removed);
    END IF;
END
$$;

COMMENT ON FUNCTION _erase_portion IS 'A task of forgetting: takes one portion of tweets out of the database.';
GRANT EXECUTE ON FUNCTION _erase_portion TO geotweets_operator;
