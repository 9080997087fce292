CREATE OR REPLACE FUNCTION _fed_by_forgotten_users(p_only_staged boolean)
RETURNS TABLE (message_id bigint, request integer)
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan  -- A custom one would copy the sieve.
AS $$
DECLARE
    v_sieve bytea := decode('ff', 'hex');  -- Lets all through.
    v_last_place integer;
    v_ids bigint[];
    v_user_ids text[];
    v_hour_number integer := (SELECT min(hour_number) FROM pg_temp._fed_files);
    v_staged numeric := (SELECT sum(rows) FROM pg_temp._staged_files);
BEGIN
    IF NOT EXISTS (SELECT FROM _user_sieve) THEN
        RETURN;
    ELSIF NOT p_only_staged OR v_staged > 1000 THEN  -- Else reading it costs more than it saves.
        v_sieve := (SELECT bits || '' FROM _user_sieve);  -- A copy, so that it is read once and not for each row.
    END IF;
    v_last_place := length(v_sieve) * 8 - 1;

    -- The view goes by an index, which pays only for a small part of the rows.
    IF p_only_staged AND v_staged * 4 < (SELECT sum(rows) FROM pg_temp._fed_files) THEN
        SELECT array_agg(r.message_id), array_agg(r.user_id) INTO v_ids, v_user_ids
        FROM pg_temp._staged_tweets AS r
        WHERE get_bit(v_sieve, _sieve_place(r.user_id, v_last_place)) = 1;
    ELSE
        SELECT array_agg(r.message_id), array_agg(r.user_id) INTO v_ids, v_user_ids
        FROM pg_temp._fed_rows AS r
        WHERE CASE
            WHEN get_bit(v_sieve, _sieve_place(r.user_id, v_last_place)) = 1
                THEN r.hour_number = v_hour_number OR NOT p_only_staged
        END;
    END IF;

    RETURN QUERY
    SELECT suspect.id, u.request
    FROM unnest(v_ids, v_user_ids) AS suspect (id, user_id), LATERAL (
        SELECT f.request FROM _forgotten_users AS f WHERE f.user_id = suspect.user_id COLLATE "C" OFFSET 0
    ) AS u;
END
$$;

COMMENT ON FUNCTION _fed_by_forgotten_users IS
'The fed records of forgotten users, and the request that named each user.';
