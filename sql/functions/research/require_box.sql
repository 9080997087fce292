CREATE OR REPLACE FUNCTION _require_box(p_bbox double precision[])
RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF p_bbox IS NULL OR (
        cardinality(p_bbox) = 4 AND abs(p_bbox[1]) <= 180 AND abs(p_bbox[3]) <= 180
        AND p_bbox[2] BETWEEN -90 AND p_bbox[4] AND p_bbox[4] <= 90
    ) THEN
        RETURN TRUE;
    END IF;
    RAISE '% is no box', p_bbox USING
        ERRCODE = 'invalid_parameter_value',
        HINT = 'Give west, south, east, north. Longitudes lie within ±180, and latitudes within ±90, south first.';
END
$$;

COMMENT ON FUNCTION _require_box IS 'True, or an error for a p_bbox that would quietly find the wrong tweets.';
GRANT EXECUTE ON FUNCTION _require_box TO geotweets_reader;
