CREATE OR REPLACE FUNCTION _unindexed_months()
RETURNS text[]
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT ARRAY(SELECT DISTINCT to_char(month, 'YYYY-MM') FROM _missing_indexes() ORDER BY 1);
$$;

COMMENT ON FUNCTION _unindexed_months IS 'The months that index_months has yet to index, as 2020-09.';
GRANT EXECUTE ON FUNCTION _unindexed_months TO geotweets_reader;
