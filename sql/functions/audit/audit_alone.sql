CREATE OR REPLACE FUNCTION _audit_alone(p_span tsrange, p_is_preview boolean)
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_call bigint := _start_audit(p_span, p_is_preview, p_jobs => 1);
    v_task integer;
    v_news text;
BEGIN
    FOREACH v_task IN ARRAY ARRAY(SELECT task FROM _tasks WHERE call_id = v_call ORDER BY task) LOOP
        v_news := (_audit_task(v_call, v_task)).news;
        IF v_news IS NOT NULL THEN
            RAISE NOTICE '%', v_news;
        END IF;
    END LOOP;
    RETURN v_call;
END
$$;

COMMENT ON FUNCTION _audit_alone IS 'Does every task of a verify or a preview in this transaction, and gives its call.';
