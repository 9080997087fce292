CREATE OR REPLACE FUNCTION _raise_feeder_stopped()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- If the feeder cannot start at all, this fails in better words.
    PERFORM _ask_feeder('check', data_dir, output_dir) FROM settings;
    RAISE 'the feeder stopped before it had delivered every row'
        USING ERRCODE = 'GT004', HINT = 'It was killed or ran out of memory. Run the hour again.';
END
$$;

COMMENT ON FUNCTION _raise_feeder_stopped IS 'Explains a stream that ended early.';
