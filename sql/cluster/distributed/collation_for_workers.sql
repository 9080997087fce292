CREATE OR REPLACE FUNCTION _collation_for_workers()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '' COLLATE _unicode;

COMMENT ON FUNCTION _collation_for_workers IS
'Makes Citus copy _unicode to every worker. It does not see what the quoted bodies of other functions need.';
