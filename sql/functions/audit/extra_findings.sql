CREATE OR REPLACE FUNCTION _extra_findings(p_span tsrange, p_is_preview boolean)
RETURNS SETOF jsonb
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT jsonb_build_object('hour', date_trunc('hour', id_time(id)), 'added', 0, 'changed', 0, 'removed', count(*))
    FROM _extra_rows(p_span) AS id
    WHERE p_is_preview
    GROUP BY date_trunc('hour', id_time(id))
    UNION ALL
    SELECT jsonb_build_object(
        'hour', date_trunc('hour', id_time(id)), 'problem', 'extra row', 'subject', id::text,
        'detail', 'no file and no import has it'
    )
    FROM _extra_rows(p_span) AS id
    WHERE NOT p_is_preview;
$$;

COMMENT ON FUNCTION _extra_findings IS 'The extra rows of this time: counted for a preview, and named for a verify.';
