-- What a reader may ask in order to keep forgotten tweets out of a copy.

-- Those of these ids that neither the provenance nor final_db has. It tells no more than trace does.
CREATE OR REPLACE FUNCTION _unknown_ids(p_ids bigint[])
RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
SET jit = off
AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT unnest(p_ids) EXCEPT SELECT message_id FROM _copies_of(p_ids));
BEGIN
    -- A row that was inserted by hand has no provenance.
    RETURN QUERY SELECT unnest(v_ids) EXCEPT SELECT message_id FROM final_db WHERE message_id = ANY (v_ids);
END
$$;
GRANT EXECUTE ON FUNCTION _unknown_ids TO geotweets_reader;

-- Why readers may still see forgotten tweets, or NULL. A request goes from the ledger to the database, so it is looked
-- for in that order.
CREATE OR REPLACE FUNCTION _why_forgotten_tweets_remain()
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_codes text[];
BEGIN
    BEGIN
        v_codes := ARRAY(SELECT code FROM _ledger_alerts(p_may_look => TRUE));
    EXCEPTION WHEN OTHERS THEN
        -- No program can run, as on a standby. _pending_deliveries then tells the reader why.
        v_codes := ARRAY(SELECT code FROM _ledger_alerts(p_may_look => FALSE));
    END;
    RETURN CASE
        WHEN 'undone_erasure' = ANY (v_codes) THEN 'the database lacks requests to forget that the ledger has'
        WHEN 'lost_requests' = ANY (v_codes) THEN 'a takeover found no ledger'
        WHEN EXISTS (SELECT FROM _requests_to_forget WHERE finished_at IS NULL) THEN 'an erasure is unfinished'
        WHEN NOT pg_is_in_recovery() THEN NULL
        WHEN pg_is_wal_replay_paused() THEN 'recovery is paused'
    END;
END
$$;
GRANT EXECUTE ON FUNCTION _why_forgotten_tweets_remain TO geotweets_reader;
