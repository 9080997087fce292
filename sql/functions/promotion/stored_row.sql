-- No SET clause, so that the planner inlines it.
CREATE OR REPLACE FUNCTION _stored_row(p_message_id bigint)
RETURNS SETOF final_db
LANGUAGE sql STABLE
AS $$
    -- OFFSET keeps this a look-up by key. As a join, it may be planned as a scan of the archive.
    SELECT * FROM @schema@.final_db WHERE message_id = p_message_id OFFSET 0;
$$;

COMMENT ON FUNCTION _stored_row IS 'The row that final_db has for an id, if any.';
