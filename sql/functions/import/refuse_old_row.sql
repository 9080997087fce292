CREATE OR REPLACE FUNCTION _refuse_old_row(p_source text, p_message_id bigint, p_tweet_date text)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    IF p_message_id > 0 AND p_tweet_date IS NULL THEN
        RAISE 'tweet % in % has no tweet_date, so no query by time would find it', p_message_id, p_source USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Fill it in with as_epoch(id_time(message_id)), or import a view that does.';
    ELSIF p_message_id > 0 THEN
        RAISE 'tweet_date in % is not in epoch milliseconds: tweet % has %', p_source, p_message_id, p_tweet_date
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Correct it, or import a view that does.';
    END IF;
    RAISE '% has a row whose message_id is %', p_source, coalesce(p_message_id::text, 'NULL')
        USING ERRCODE = 'invalid_parameter_value', HINT = 'Ids must be positive.';
END
$$;

COMMENT ON FUNCTION _refuse_old_row IS 'Fails an import for a row whose id or time is unfit.';
