-- Granted to nobody: an operator of a copy could otherwise replace the original's exports.
CREATE OR REPLACE PROCEDURE take_over_exports(p_accept_loss boolean DEFAULT FALSE)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
BEGIN
    PERFORM _lock_out_install();
    PERFORM _claim_folders_and_sync_ledger(p_is_takeover => TRUE);
    PERFORM _filter_returned_exports();

    WITH accepted AS (UPDATE _export_claim SET lost_owner = NULL WHERE p_accept_loss AND lost_owner <> '' RETURNING 1)
    INSERT INTO _history (action, detail) SELECT 'take over', 'accepted that requests may be lost' FROM accepted;
END
$$;

COMMENT ON PROCEDURE take_over_exports IS
'Makes the export folder and the ledger this archive''s. Their former owner then refuses to load.';
