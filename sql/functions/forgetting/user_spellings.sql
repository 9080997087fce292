CREATE OR REPLACE FUNCTION _user_spellings(p_user_ids text[])
RETURNS text[]
LANGUAGE plpgsql IMMUTABLE
SET search_path FROM CURRENT
SET work_mem = '64MB'
AS $$
DECLARE
    v_wrong bigint := (
        SELECT min(place) FROM unnest(p_user_ids) WITH ORDINALITY AS given (id, place)
        WHERE CASE WHEN id ~ '^[0-9]{1,19}$' THEN id::numeric > 9223372036854775807 ELSE TRUE END
    );
BEGIN
    IF v_wrong IS NOT NULL THEN
        -- By its place, since the server logs errors.
        RAISE 'entry % of the list is no user id', v_wrong USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give the digits of user_id. A name will not do: names change hands.';
    END IF;
    RETURN ARRAY(
        SELECT spelling::text
        FROM (
            SELECT DISTINCT unnest(ARRAY[id, _rounded_id(id)]) FROM unnest(p_user_ids::bigint[]) AS id
        ) AS both_ways (spelling)
    );
END
$$;

COMMENT ON FUNCTION _user_spellings IS
'What user_id may be for these users: the id, or the double that pandas made of it.';
