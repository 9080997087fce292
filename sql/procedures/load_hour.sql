CREATE OR REPLACE PROCEDURE load_hour(p_hour anycompatible, p_call bigint DEFAULT NULL)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_hour timestamp := _utc(p_hour);
BEGIN
    IF p_call IS NULL THEN
        PERFORM _prepare_staging();
        PERFORM _list_files(_hour_span(v_hour));
    ELSE
        -- A run has listed the files, and may have read this hour together with earlier ones.
        PERFORM _own_call(p_call);
    END IF;
    DELETE FROM pg_temp._fed_files WHERE hour_number < _hour_number(v_hour);

    IF NOT _is_staged(v_hour) THEN
        PERFORM _stage_hours(ARRAY[v_hour]);
    END IF;
    PERFORM _reread_if_given_up_early(v_hour);

    IF p_call IS NULL AND NOT EXISTS (SELECT FROM pg_temp._staged_files) THEN
        RAISE NOTICE 'no files for %', _hour_label(v_hour);
    END IF;
    PERFORM _drop_forgotten(v_hour);
    PERFORM _refuse_bad_files();
END
$$;

COMMENT ON PROCEDURE load_hour IS 'Reads an hour''s files into cga_table and salzburg_table. Only a run gives p_call.';
GRANT EXECUTE ON PROCEDURE load_hour TO geotweets_operator;
