CREATE OR REPLACE FUNCTION _refuse_added_columns()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_added text := (
        SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = 'final_db'::regclass AND attnum > 27 AND NOT attisdropped
    );
BEGIN
    IF v_added IS NOT NULL THEN
        RAISE 'final_db must have exactly the columns of the feeds, and also has %', v_added USING
            ERRCODE = 'invalid_table_definition',
            HINT = 'Move what you added to a table of your own, keyed by message_id, and drop the column.';
    END IF;
END
$$;

COMMENT ON FUNCTION _refuse_added_columns IS 'Fails if a column was added to final_db, whose rows are merged whole.';
