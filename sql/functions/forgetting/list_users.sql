CREATE OR REPLACE FUNCTION _list_users(p_spellings text[], p_request integer)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET work_mem = '64MB'
AS $$
DECLARE
    v_bytes integer;
BEGIN
    INSERT INTO _forgotten_users
    SELECT user_id, p_request FROM unnest(p_spellings) AS user_id ORDER BY user_id COLLATE "C"
    ON CONFLICT (user_id) DO UPDATE SET request = excluded.request;

    -- With 32 bits or more a user, at most 3% of other people's tweets get through the sieve.
    v_bytes := (SELECT 2 ^ least(ceil(log(2, count(*) * 4 + 8)), 26) FROM _forgotten_users);
    DELETE FROM _user_sieve;
    INSERT INTO _user_sieve
    SELECT string_agg(int8send(coalesce(filled.bits, 0)), '' ORDER BY word)
    FROM generate_series(0, v_bytes / 8 - 1) AS word
    LEFT JOIN (
        -- get_bit counts from the lowest bit of the first byte, and int8send puts the highest byte first.
        SELECT place >> 6, bit_or(1::bigint << (place & 63 # 56))
        FROM (SELECT _sieve_place(user_id, v_bytes * 8 - 1) FROM _forgotten_users) AS hashed (place)
        GROUP BY 1
    ) AS filled (word, bits) USING (word);
END
$$;

COMMENT ON FUNCTION _list_users IS 'Puts users on the list, and makes its sieve anew. It needs _lock_forgotten alone.';
