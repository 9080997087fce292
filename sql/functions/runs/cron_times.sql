-- Cron expressions, as pg_cron reads them.

-- The first time after p_after, or NULL if that is past tomorrow.
CREATE OR REPLACE FUNCTION _next_due(p_cron text, p_zone text, p_after timestamptz)
RETURNS timestamptz
LANGUAGE plpgsql
SET timezone = 'UTC'  -- It gives the caller's zone back at the end.
AS $$
DECLARE
    v_field text[] := string_to_array(lower(p_cron), ' ');
    v_minutes integer[] := _cron_values(v_field, 1);
    v_hours integer[] := _cron_values(v_field, 2);
    v_days integer[] := _cron_values(v_field, 3);
    v_months integer[] := _cron_values(v_field, 4);
    v_weekdays integer[] := _cron_values(v_field, 5);
    -- If both the days and the weekdays are named, either will do.
    v_matches_needed integer := CASE WHEN v_field[3] ^@ '*' OR v_field[5] ^@ '*' THEN 2 ELSE 1 END;
BEGIN
    -- AT TIME ZONE would take CET for the abbreviation, which has no summer time.
    PERFORM set_config('timezone', p_zone, TRUE);
    RETURN (
        SELECT min(due)
        FROM (
            SELECT day FROM generate_series(p_after::date::timestamp, current_date + 1, interval '1 day') AS day
            WHERE extract(MONTH FROM day) = ANY (v_months)
                AND (extract(DAY FROM day) = ANY (v_days))::integer
                + (ARRAY[extract(DOW FROM day), extract(ISODOW FROM day)]::integer[] && v_weekdays)::integer
                >= v_matches_needed
            ORDER BY day
            LIMIT 3
        ) AS days, unnest(v_hours) AS h, unnest(v_minutes) AS m,
            CAST(day + make_interval(hours => h, mins => m) AS timestamp) AS due
        -- By the clock on the wall: a time that comes twice is due once, and one that summer time skips is not.
        WHERE due > p_after::timestamp AND due::timestamptz::timestamp = due
    );
END
$$;

-- The five fields on one line. It fails for the many expressions that pg_cron 1.4 accepts and then never runs.
CREATE OR REPLACE FUNCTION _checked_cron(p_cron text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_shorthands constant jsonb := '{"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0"}'::jsonb;
    v_fields text[] := array_remove(regexp_split_to_array(lower(coalesce(v_shorthands ->> p_cron, p_cron)), '\s'), '');
BEGIN
    IF cardinality(v_fields) <> 5 THEN
        RAISE 'write five fields, such as ''0 6 * * *'' for 06:00 every day' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    PERFORM _cron_values(v_fields, generate_series(1, 5));
    RETURN array_to_string(v_fields, ' ');
END
$$;
GRANT EXECUTE ON FUNCTION _checked_cron TO geotweets_reader;

-- The numbers that one of the five fields stands for.
CREATE OR REPLACE FUNCTION _cron_values(p_fields text[], p_place integer, OUT numbers integer[])
LANGUAGE plpgsql IMMUTABLE
AS $$
DECLARE
    v_noun text := (ARRAY['minute', 'hour', 'day of the month', 'month', 'day of the week'])[p_place];
    v_lowest integer := (ARRAY[0, 0, 1, 1, 0])[p_place];
    v_highest integer := (ARRAY[59, 23, 31, 12, 7])[p_place];
    v_names text[] := CASE p_place
        WHEN 4 THEN '{jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec}'::text[]
        WHEN 5 THEN '{sun,mon,tue,wed,thu,fri,sat}'
    END;
    v_item text;
    v_part text[];  -- The first value, and perhaps the last and a step.
    v_ends integer[];
BEGIN
    FOREACH v_item IN ARRAY string_to_array(p_fields[p_place], ',') LOOP
        v_part := regexp_match(
            regexp_replace(v_item, '^[*](?=/|$)', v_lowest || '-' || v_highest), '^(\w+)(?:-(\w+)(?:/([1-9][0-9]?))?)?$'
        );
        v_ends := ARRAY(
            SELECT coalesce(array_position(v_names, word) + v_lowest - 1, substring(word, '^[0-9]{1,9}$')::integer)
            FROM unnest(ARRAY[v_part[1], coalesce(v_part[2], v_part[1])]) AS word
        );
        IF (v_lowest <= v_ends[1] AND v_ends[1] <= v_ends[2] AND v_ends[2] <= v_highest) IS NOT TRUE THEN
            RAISE '% is no %', quote_literal(v_item), v_noun USING ERRCODE = 'invalid_parameter_value';
        END IF;
        numbers := numbers || ARRAY(SELECT generate_series(v_ends[1], v_ends[2], coalesce(v_part[3]::integer, 1)));
    END LOOP;
END
$$;
