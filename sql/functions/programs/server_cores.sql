CREATE OR REPLACE FUNCTION _server_cores()
RETURNS integer
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT _prepare_staging();
    SELECT (_ask_program('machine') -> 'cores')::integer;
$$;

COMMENT ON FUNCTION _server_cores IS 'How many cores the server has.';
GRANT EXECUTE ON FUNCTION _server_cores TO geotweets_operator;
