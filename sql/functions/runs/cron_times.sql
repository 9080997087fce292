-- When a cron expression is due, as pg_cron reads it. scheduling/expression.py has checked its form.

-- The first time after p_after, or NULL if that is past tomorrow.
CREATE OR REPLACE FUNCTION _next_due(p_cron text, p_zone text, p_after timestamptz)
RETURNS timestamptz
LANGUAGE plpgsql
SET timezone = 'UTC'  -- It gives the caller's zone back at the end.
AS $$
DECLARE
    v_field text[] := string_to_array(lower(p_cron), ' ');
    v_minutes integer[] := _cron_values(v_field[1], 0, 59);
    v_hours integer[] := _cron_values(v_field[2], 0, 23);
    v_days integer[] := _cron_values(v_field[3], 1, 31);
    v_months integer[] := _cron_values(v_field[4], 1, 12, '{jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec}');
    v_weekdays integer[] := _cron_values(v_field[5], 0, 7, '{sun,mon,tue,wed,thu,fri,sat}');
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

-- The numbers that one field stands for. p_names are those of the numbers from p_lowest on.
CREATE OR REPLACE FUNCTION _cron_values(p_field text, p_lowest integer, p_highest integer, p_names text[] DEFAULT '{}')
RETURNS integer[]
LANGUAGE sql IMMUTABLE
AS $$
    SELECT array_agg(value)
    FROM
        string_to_table(replace(p_field, '*', p_lowest || '-' || p_highest), ',') AS item,
        regexp_match(item, '^([a-z0-9]+)(?:-([a-z0-9]+))?(?:/([1-9][0-9]?))?$') AS part,
        LATERAL (
            SELECT min(number), max(number)
            FROM unnest(part[:2]) AS word,
                coalesce(array_position(p_names, word) + p_lowest - 1, substring(word, '^[0-9]+$')::integer) AS number
        ) AS ends (first, last),
        generate_series(first, last, coalesce(part[3]::integer, 1)) AS value;
$$;
