CREATE OR REPLACE FUNCTION _metrics_are_kept()
RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
RETURN (SELECT track_changes FROM settings);

COMMENT ON FUNCTION _metrics_are_kept IS 'A step of forgetting: whether there are metrics to take tweets out of.';
GRANT EXECUTE ON FUNCTION _metrics_are_kept TO geotweets_operator;
