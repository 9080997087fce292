CREATE OR REPLACE FUNCTION _stages_of_forgetting()
RETURNS name[]
LANGUAGE sql IMMUTABLE
-- What final_db shows of a user goes first, since reading every hour for the rest takes long.
RETURN '{_search_partition, _erase_portion, _search_hours, _erase_portion, _scrub_hour}'::name[];

COMMENT ON FUNCTION _stages_of_forgetting IS 'The step of each stage that a request must go through, in order.';
GRANT EXECUTE ON FUNCTION _stages_of_forgetting TO geotweets_operator;
