CREATE OR REPLACE PROCEDURE _run_audit(p_span tsrange, p_is_preview boolean, p_jobs integer)
LANGUAGE plpgsql
AS $$
DECLARE
    v_call bigint;
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    PERFORM @schema@._drop_findings(p_is_preview);  -- So that a call which fails leaves no old findings.
    COMMIT AND CHAIN;
    v_call := @schema@._start_audit(p_span, p_is_preview, p_jobs);
    CALL @schema@._share_tasks(v_call);
    PERFORM @schema@._keep_findings(v_call);
END
$$;

COMMENT ON PROCEDURE _run_audit IS 'What run_verify and run_preview do: _audit_task on several connections.';
GRANT EXECUTE ON PROCEDURE _run_audit TO geotweets_operator;
