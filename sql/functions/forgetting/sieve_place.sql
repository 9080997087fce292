CREATE OR REPLACE FUNCTION _sieve_place(p_user_id text, p_sieve_bytes integer)
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Hash indexes are stored by this function, so it stays the same from one Postgres to the next.
RETURN hashtext(p_user_id) & (p_sieve_bytes * 8 - 1);

COMMENT ON FUNCTION _sieve_place IS 'The bit of _user_sieve that stands for a user.';
