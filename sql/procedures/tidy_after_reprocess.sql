CREATE OR REPLACE PROCEDURE _tidy_after_reprocess(p_call bigint)
LANGUAGE plpgsql
AS $$
DECLARE
    v_month date := '-infinity'::pg_catalog.date;
BEGIN
    PERFORM @schema@._remove_extras(p_call);
    LOOP
        COMMIT AND CHAIN;  -- Dropping a partition locks final_db, so each has a short transaction.
        EXIT WHEN v_month IS NULL;
        v_month := @schema@._drop_emptied_partition(p_call, p_after => v_month);
    END LOOP;
END
$$;

COMMENT ON PROCEDURE _tidy_after_reprocess IS
'A step of _run_hours: clears away rows and exports that came from no file, and partitions that are left empty.';
GRANT EXECUTE ON PROCEDURE _tidy_after_reprocess TO geotweets_operator;
