CREATE OR REPLACE FUNCTION _is_in_box(
    p_latitude double precision, p_longitude double precision, p_bbox double precision[]
)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- The degrees decide. coalesce hides them from the planner, which would expect them to thin out the cells again.
RETURN coalesce(p_latitude BETWEEN p_bbox[2] AND p_bbox[4] AND CASE
    WHEN p_bbox[1] <= p_bbox[3] THEN p_longitude BETWEEN p_bbox[1] AND p_bbox[3]
    ELSE p_longitude BETWEEN p_bbox[1] AND 180 OR p_longitude BETWEEN -180 AND p_bbox[3]
END, FALSE)
-- The cells say the same more roughly, for the index.
AND _cell_of(p_latitude) BETWEEN _cell_of(p_bbox[2]) AND _cell_of(p_bbox[4])
AND CASE
    WHEN p_bbox[1] <= p_bbox[3] THEN _cell_of(p_longitude) BETWEEN _cell_of(p_bbox[1]) AND _cell_of(p_bbox[3])
    ELSE _cell_of(p_longitude) >= _cell_of(p_bbox[1]) OR _cell_of(p_longitude) <= _cell_of(p_bbox[3])
END;

COMMENT ON FUNCTION _is_in_box IS
'Whether a position is in west, south, east, north, which may span the 180th meridian.';
GRANT EXECUTE ON FUNCTION _is_in_box TO geotweets_reader;
