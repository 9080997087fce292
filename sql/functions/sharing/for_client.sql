CREATE OR REPLACE FUNCTION _for_client(p_message text)
RETURNS text
LANGUAGE sql STABLE
-- A notice that the client's encoding cannot hold is an error, and would end the run.
RETURN CASE
    WHEN pg_client_encoding() IN ('UTF8', 'SQL_ASCII') THEN p_message
    ELSE regexp_replace(p_message, '[^[:ascii:]]', '?', 'g')
END;

COMMENT ON FUNCTION _for_client IS 'A message that this connection''s client can be sent.';
