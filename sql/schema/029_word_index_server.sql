-- A word index now names the version of Postgres that built it. Those from before are taken to be this server's,
-- unless pg_upgrade has run since their release was installed. It keeps a table's rows and makes its catalog
-- entries anew, so that the rows are then older than their table.
DO $$
DECLARE
    v_stamp text := 'Built by Postgres ' || current_setting('server_version_num')::integer / 10000;
    v_index regclass;
BEGIN
    IF EXISTS (
        SELECT FROM migrations AS m, pg_attribute AS a
        WHERE m.name ^@ '017_' AND a.attrelid = m.tableoid AND a.attname = 'ctid' AND age(m.xmin) > age(a.xmin)
    ) THEN
        RETURN;
    END IF;
    FOR v_index IN
        SELECT indexrelid FROM pg_inherits JOIN pg_index ON indrelid = inhrelid JOIN pg_class ON oid = indexrelid
        WHERE inhparent = 'final_db'::regclass AND relname ~ '_by_words_[0-9a-f]{6}$'
    LOOP
        EXECUTE format('COMMENT ON INDEX %s IS %L', v_index, v_stamp);
    END LOOP;
END
$$;
