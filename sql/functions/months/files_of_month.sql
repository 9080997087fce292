CREATE OR REPLACE FUNCTION _files_of_month(p_month date)
RETURNS SETOF integer
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT DISTINCT file_id
    FROM first_id_at(p_month) AS lowest, _last_id_before(p_month + interval '1 month') AS highest, _file_ids
    WHERE bucket BETWEEN _id_bucket(lowest) AND _id_bucket(highest)
        -- Only the first and the last bucket may hold ids of another month.
        AND (bucket > _id_bucket(lowest) OR lowest <= ANY (ids))
        AND (bucket < _id_bucket(highest) OR highest >= ANY (ids));
$$;

COMMENT ON FUNCTION _files_of_month IS 'The files and imports that hold an id of this month, whatever their hour.';
