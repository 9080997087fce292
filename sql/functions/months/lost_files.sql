-- The files are the only source of a month that final_db lacks. These tell which of them the listing lacks.

-- The logged files of these hours that are gone, and for which no other file of their feed and hour stands in.
CREATE OR REPLACE FUNCTION _gone_files(p_span tsrange)
RETURNS TABLE (file_id integer, hour timestamp, path text)
LANGUAGE sql STABLE
AS $$
    SELECT file_id, hour, path
    FROM (
        SELECT file_id, hour, path, feed FROM _files AS f
        WHERE hour >= lower(p_span) AND hour < upper(p_span)
            AND NOT EXISTS (SELECT FROM pg_temp._listing AS l WHERE (l.hour, l.path) = (f.hour, f.path))
        OFFSET 0
    ) AS gone, LATERAL (
        SELECT array_agg(logged), bool_or(logged IS NULL)
        FROM (
            SELECT (SELECT f.file_id FROM _files AS f WHERE f.path = l.path) AS logged
            FROM pg_temp._listing AS l WHERE (l.hour, l.feed) = (gone.hour, gone.feed)
        ) AS listed
    ) AS others (file_ids, has_new)
    WHERE CASE
        WHEN others.file_ids IS NULL THEN TRUE
        WHEN others.has_new THEN FALSE  -- It may have been compressed or renamed. Reading the new file will tell.
        ELSE EXISTS (
            SELECT unnest(ids) FROM _file_ids AS i WHERE i.file_id = gone.file_id
            EXCEPT
            SELECT unnest(ids) FROM _file_ids AS i WHERE i.file_id = ANY (others.file_ids)
        )
    END;
$$;

-- Words which of a month's files are gone. NULL if none.
CREATE OR REPLACE FUNCTION _gone_file(p_month date, p_file_ids integer[])
RETURNS text
LANGUAGE sql STABLE
AS $$
    SELECT
        format('%s holds tweets of it, and is gone', min(path))
        || CASE WHEN count(*) > 1 THEN format(' (files gone: %s)', count(*)) ELSE '' END
    FROM unnest(_hours_of_month(p_month)) AS span, _gone_files(span)
    WHERE file_id = ANY (p_file_ids)
    HAVING count(*) > 0;
$$;

-- The gone files of these hours that hold retired tweets, each with the first such month.
CREATE OR REPLACE FUNCTION _lost_files(p_span tsrange)
RETURNS TABLE (hour timestamp, path text, month date)
LANGUAGE sql STABLE
AS $$
    SELECT gone.hour, gone.path, date_trunc('month', id_time(held.id))::date
    FROM _gone_files(p_span) AS gone, LATERAL (
        SELECT id
        FROM unnest((SELECT _retired_ids())) AS retired, LATERAL (
            SELECT unnest(ids) AS id FROM _file_ids AS i
            WHERE i.file_id = gone.file_id
                AND bucket BETWEEN _id_bucket(lower(retired)) AND _id_bucket(upper(retired) - 1)
            ORDER BY bucket
        ) AS near
        WHERE id <@ retired
        LIMIT 1
    ) AS held
    WHERE EXISTS (SELECT FROM _retired_months);
$$;

CREATE OR REPLACE FUNCTION _retired_ids()
RETURNS int8multirange
LANGUAGE sql STABLE
AS $$
    SELECT range_agg(int8range(lowest, highest, '[]')) FROM _retired_months, _month_ids(month);
$$;

-- What an alert and doctor say of lost files, given a listing of all hours. No row if there are none.
CREATE OR REPLACE FUNCTION _lost_files_problem()
RETURNS TABLE (problem text, fix text)
LANGUAGE sql STABLE
AS $$
    SELECT
        format(
            'files that are gone, and were the only source of retired tweets: %s, the first %s, of %s',
            count(*) OVER (), path, to_char(month, 'YYYY-MM')
        ),
        'Put them back from a backup. `geotweets verify --checksums` lists them.'
    FROM _lost_files(_day_span(NULL, NULL))
    ORDER BY hour, path
    LIMIT 1;
$$;
