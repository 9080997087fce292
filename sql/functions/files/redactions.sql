-- Whether the staged hour differs from the logged one only by copies that redact made. It then has the same tweets.
CREATE OR REPLACE FUNCTION _is_redaction(p_hour timestamp)
RETURNS boolean
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN (
        SELECT bool_or(s.checksum = f.redacted_checksum)
            AND bool_and(s.checksum IN (f.checksum, f.redacted_checksum) IS TRUE)
        FROM pg_temp._staged_files AS s FULL JOIN (SELECT * FROM _files WHERE hour = p_hour) AS f USING (path)
    ) IS TRUE;
END
$$;
