CREATE OR REPLACE FUNCTION _month_ids(p_month date, OUT lowest bigint, OUT highest bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (first_id_at(p_month), _last_id_before(p_month + interval '1 month'));

COMMENT ON FUNCTION _month_ids IS 'The first and the last id of a month.';
