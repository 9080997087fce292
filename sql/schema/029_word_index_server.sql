-- A word index now names the version of Postgres that built it. Those from before are taken to be this server's,
-- unless the collation shows that the archive has come from an older server.
DO $$
DECLARE
    v_major integer := current_setting('server_version_num')::integer / 10000;
    v_index regclass;
BEGIN
    FOR v_index IN
        SELECT indexrelid FROM pg_inherits JOIN pg_index ON indrelid = inhrelid JOIN pg_class ON oid = indexrelid
        WHERE inhparent = 'final_db'::regclass AND relname ~ '_by_words_[0-9a-f]{6}$'
            AND (v_major < 17 OR (SELECT collprovider = 'b' FROM pg_collation WHERE oid = '_unicode'::regcollation))
    LOOP
        EXECUTE format('COMMENT ON INDEX %s IS %L', v_index, 'Built by Postgres ' || v_major);
    END LOOP;
END
$$;
