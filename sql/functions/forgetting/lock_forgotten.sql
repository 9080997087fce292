CREATE OR REPLACE FUNCTION _lock_forgotten(p_alone boolean DEFAULT FALSE)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_kind integer := '_forgotten_tweets'::regclass::oid;
BEGIN
    PERFORM _lock_out_install();
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE 'a merge needs READ COMMITTED, to see what was forgotten meanwhile'
            USING ERRCODE = 'invalid_transaction_state';
    ELSIF p_alone THEN
        PERFORM pg_advisory_xact_lock(v_kind, 0);
    ELSE
        PERFORM pg_advisory_xact_lock_shared(v_kind, 0);
    END IF;
    RETURN EXISTS (SELECT FROM _forgotten_tweets) OR EXISTS (SELECT FROM _user_sieve);
END
$$;

COMMENT ON FUNCTION _lock_forgotten IS
'Loaders share this lock, so taking it alone waits for all that went by older lists. False if the lists are empty.';
