CREATE OR REPLACE FUNCTION _row_findings(p_hour timestamp, p_call bigint)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT _find_rivals(p_hour);
    SELECT _stage_successors(p_hour, p_call);
    SELECT _plan_changes(p_hour);
    SELECT
        CASE change WHEN 'add' THEN 'missing row' WHEN 'change' THEN 'altered row' ELSE 'extra row' END,
        message_id::text,
        CASE change
            WHEN 'add' THEN 'the files have it, and final_db does not'
            WHEN 'remove' THEN 'its file no longer has it'
            ELSE (
                SELECT 'it differs from its file in ' || string_agg(name, ', ')
                FROM ROWS FROM (json_each_text(to_json(f)), json_each_text(to_json(c.tweet)))
                    AS pair (name, stored, same_name, filed)
                WHERE stored IS DISTINCT FROM filed
            )
        END
    FROM pg_temp._changes AS c
    LEFT JOIN _stored_rows(ARRAY(SELECT message_id FROM pg_temp._changes WHERE change = 'change')) AS f
        USING (message_id)
    ORDER BY c.message_id;
$$;

COMMENT ON FUNCTION _row_findings IS 'Compares the staged hour with final_db.';
