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

CREATE OR REPLACE FUNCTION _is_erasing()
RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT EXISTS (SELECT FROM _requests_to_forget WHERE finished_at IS NULL);
$$;
GRANT EXECUTE ON FUNCTION _is_erasing TO geotweets_reader;
