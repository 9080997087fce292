-- Text is matched under this collation, so that no result depends on the database's locale.
DO $$
BEGIN
    IF current_setting('server_version_num')::integer >= 170000 THEN
        CREATE COLLATION _unicode (provider = builtin, locale = 'C.UTF-8');
    ELSE
        CREATE COLLATION _unicode (provider = libc, locale = 'C.UTF-8');
    END IF;
END
$$;

COMMENT ON COLLATION _unicode IS 'Knows the letters of every script, and their cases.';

ALTER TABLE schedule ADD COLUMN indexes boolean NOT NULL DEFAULT FALSE;
