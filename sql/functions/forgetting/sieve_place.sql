CREATE OR REPLACE FUNCTION _sieve_place(p_user_id text, p_last_place integer)
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Hash indexes are stored by this function, so it stays the same from one Postgres to the next.
RETURN hashtext(p_user_id COLLATE "C") & p_last_place;

COMMENT ON FUNCTION _sieve_place IS 'The bit of _user_sieve that stands for a user. Its bits are a power of two.';
