DROP TABLE _quoting_tables, _numbers_in_rejects;

-- No key, so that connections which note the same table do not wait for each other.
CREATE TABLE _touched_tables (name text NOT NULL, request integer, needs_analyze boolean NOT NULL);
CREATE INDEX ON _touched_tables (name) WHERE needs_analyze;
ALTER TABLE _touched_tables REPLICA IDENTITY FULL;
COMMENT ON TABLE _touched_tables IS 'The tables that an erasure changed while a request was open, some more than once.';

ALTER TABLE _bad_records
ADD numbers float8[], ALTER numbers SET STATISTICS 0, ALTER raw SET STATISTICS 0, ALTER detail SET STATISTICS 0;
CREATE INDEX ON _bad_records USING gin (numbers) WITH (fastupdate = off);
COMMENT ON COLUMN _bad_records.numbers IS 'Leads from an id to the record. As doubles, which a rounded id also finds.';

ALTER TABLE _counted_users
ADD profile_ids bigint[], ALTER profile_ids SET STATISTICS 0, ALTER profile_ids SET STORAGE EXTERNAL;
COMMENT ON COLUMN _counted_users.profile_ids IS
'Each user''s last tweet of the hour, from which their profile may come. NULL if an earlier release counted it.';

CREATE TABLE _imported_tables (name text NOT NULL, table_oid oid, imports_oid oid);
ALTER TABLE _imported_tables REPLICA IDENTITY FULL;
COMMENT ON TABLE _imported_tables IS 'The tables that held the rows of each import, as they were called then.';
COMMENT ON COLUMN _imported_tables.imports_oid IS 'That of _imports. Restoring a dump changes it, and all oids.';

-- Statistics quote tweets. Those that no query needs are no longer made, so that no erasure has to replace them.
SELECT set_config('citus.enable_ddl_propagation', 'off', TRUE);  -- Citus cannot pass this on.
DO $$
BEGIN
    EXECUTE (
        SELECT string_agg(format('ALTER TABLE ONLY %s ALTER %I SET STATISTICS 0', attrelid::regclass, attname), ';')
        FROM pg_attribute
        WHERE attrelid IN ('final_db'::regclass, '_displaced_imports'::regclass) AND attnum > 0 AND NOT attisdropped
    );
END
$$;
