CREATE OR REPLACE FUNCTION _without_values(p_error text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- All of them: the record behind a quoted value is not stored, so nobody can tell whose it was.
RETURN regexp_replace(
    regexp_replace(
        regexp_replace(p_error, '([(]first in line \d+): .*', '\1)'), '(, such as \d+|; it starts with .*)$', ''
    ),
    '^(invalid input [^:]*): ".*"$', '\1'  -- From Postgres, where a site's own index or trigger casts a value.
);

COMMENT ON FUNCTION _without_values IS
'An hour''s error, less the id or the piece of a record that it gives as an example.';
