-- The stage that takes listed tweets out of the database: final_db and the provenance.

CREATE OR REPLACE FUNCTION _queue_erasing(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF EXISTS (SELECT FROM _erasures WHERE removed IS NULL) THEN
        PERFORM _lock_forgotten(p_alone => TRUE);  -- Waits for each hour that read the lists before these ids came.
        PERFORM _add_tasks(p_job.job_id, '_erase_portion', ARRAY(
            -- The portions that loads have queued are nearly always no work. A thousand share a batch, so that no
            -- runners start for them.
            SELECT ROW(CASE WHEN request IS NULL THEN -(erasure / 1000) END, NULL, to_jsonb(erasure), NULL)::_new_task
            FROM _erasures
            WHERE removed IS NULL
            ORDER BY erasure
        ));
    END IF;
    -- The search of final_db came before this stage. If this call is stopped, the next need not repeat it.
    UPDATE _requests_to_forget SET has_searched_final_db = TRUE
    WHERE request IN (
        SELECT request FROM _requests_to_forget
        WHERE request <= (p_job.memo -> 'newest_request')::integer AND NOT has_searched_final_db
        ORDER BY request
        FOR UPDATE
    );
END
$$;

-- A step: takes one portion of tweets out of the database.
CREATE OR REPLACE FUNCTION _erase_portion(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_number bigint := p_task.input::bigint;
    v_portion _erasures;
    v_removed bigint;
BEGIN
    SELECT * INTO v_portion FROM _erasures WHERE erasure = v_number AND removed IS NULL FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;  -- Another call was first.
    END IF;

    PERFORM _queue_rejects(v_portion.ids);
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
    IF v_removed > 0 OR p_task.task % 100 = 0 THEN
        outcome := _erasure_outcome(p_task, 'rows removed from final_db: ' || v_removed);
    END IF;
END
$$;
