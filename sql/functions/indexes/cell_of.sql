CREATE OR REPLACE FUNCTION _cell_of(p_degrees double precision)
RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Must be spelled as in _missing_indexes. An index that called this would keep it from being uninstalled.
RETURN floor(least(greatest(p_degrees, -180), 180) * 10)::smallint;

COMMENT ON FUNCTION _cell_of IS 'A latitude or longitude in whole tenths of a degree, as the index by position has it.';
GRANT EXECUTE ON FUNCTION _cell_of TO geotweets_reader;
