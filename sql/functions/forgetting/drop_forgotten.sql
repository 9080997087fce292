CREATE OR REPLACE FUNCTION _drop_forgotten(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_buckets bigint[];
    v_gone bigint[];
BEGIN
    IF NOT _lock_forgotten() THEN
        RETURN;
    END IF;

    -- One copy by a forgotten user puts the tweet on the list, and so takes its other copies too.
    PERFORM _list_tweets(array_agg(message_id), p_request => NULL, p_hour => p_hour)
    FROM _fed_by_forgotten_users(p_only_staged => TRUE)
    HAVING count(*) > 0;

    v_buckets := ARRAY(
        SELECT bucket FROM pg_temp._staged_ids
        UNION
        SELECT bucket FROM _files JOIN _file_ids USING (file_id) WHERE hour = p_hour
    );
    v_gone := ARRAY(SELECT unnest(ids) FROM _forgotten_tweets WHERE bucket = ANY (v_buckets));
    IF v_gone <> '{}' THEN
        PERFORM _unstage_tweets(v_gone);
        -- Were they still in the provenance, the merge would take them for lost, and hold the hour.
        IF EXISTS (SELECT FROM _copies_of(v_gone)) THEN
            PERFORM _lock_buckets(v_buckets);  -- All that the merge will need, to keep their order.
            PERFORM _log_further_erasure(_erase_tweets(v_gone));
        END IF;
    END IF;
    PERFORM _scrub_staged_faults();
END
$$;

COMMENT ON FUNCTION _drop_forgotten IS 'Where forgetting meets an hour: takes what is forgotten out of the staging.';
