CREATE OR REPLACE FUNCTION _partition_name(p_month timestamp)
RETURNS name
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT to_char(p_month, '"final_db_"YYYY_MM');
$$;

COMMENT ON FUNCTION _partition_name IS 'What the partition of final_db for the ids of this month is called.';
