-- Citus sends and receives rows in binary, which converts text as if the worker were our client.
-- So each routine that reads or writes rows overrides the caller's encoding. One without a SET clause
-- must stay so, to be inlined or to commit, and a parallel one may not change the encoding.
DO $$
DECLARE
    v_routine regprocedure;
BEGIN
    FOR v_routine IN
        SELECT oid FROM pg_proc
        WHERE pronamespace = '@schema@'::regnamespace AND proconfig IS NOT NULL AND proparallel = 'u'
            AND prosrc ~ '(FROM|JOIN|INTO) (final_db|tweets)[^_]'
    LOOP
        EXECUTE format('ALTER ROUTINE %s SET client_encoding = UTF8', v_routine);
    END LOOP;
END
$$;
