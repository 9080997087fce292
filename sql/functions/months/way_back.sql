CREATE OR REPLACE FUNCTION _way_back(p_month date, p_state text, p_file_ids integer[])
RETURNS text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT CASE p_state
        WHEN 'detached' THEN format(
            'Attach it again: ALTER TABLE %1$I.final_db ATTACH PARTITION %1$I.%2$I FOR VALUES FROM (%3$s) TO (%4$s);',
            current_schema(),
            _partition_name(p_month),
            first_id_at(p_month),
            coalesce(nullif(first_id_at(p_month + interval '1 month'), 9223372036854775807)::text, 'MAXVALUE')
        )
        ELSE 'Load it again: ' || concat_ws(
            ' ',
            -- First, because a restore fails unless the month ends whole.
            string_agg(format('CALL %I.import_table(%L);', current_schema(), path), ' ') FILTER (WHERE feed = 'import'),
            CASE WHEN count(hour) > 0 OR p_state = 'retired' THEN
                format('CALL %I.restore_month(%L);', current_schema(), to_char(p_month, 'YYYY-MM-DD'))
            END
        )
    END
    FROM _files
    WHERE file_id IN (SELECT unnest(p_file_ids));
$$;

COMMENT ON FUNCTION _way_back IS 'The statements that bring a missing month back.';
