CREATE OR REPLACE FUNCTION _scrub_staged_faults()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_hour_number integer := (SELECT min(hour_number) FROM pg_temp._fed_files);
BEGIN
    UPDATE pg_temp._fed_rows SET report = report::jsonb || '{"detail": "forgotten", "raw": ""}'
    WHERE message_id IS NULL AND CASE
        WHEN hour_number = v_hour_number AND line IS NOT NULL
            THEN _names_forgotten(decode(report::jsonb ->> 'raw', 'hex'))
    END;
    UPDATE pg_temp._staged_files SET damage = _without_values(damage)
    WHERE damage IS NOT NULL AND _names_forgotten(convert_to(damage, 'UTF8'));
END
$$;

COMMENT ON FUNCTION _scrub_staged_faults IS 'Keeps what is forgotten out of the staged hour''s rejects and errors.';
