-- Tells `extract --update` whether its copy of a retired month is still right.

-- Whether the month is retired, and nothing else has changed it since it was present with this version.
-- Retiring adds one stamp, so the version without that stamp is the one that the month had before.
CREATE OR REPLACE FUNCTION _is_only_retired_since(p_month date, p_version uuid)
RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT p_month IN (SELECT month FROM _retired_months) AND p_version IN (
        SELECT lpad(to_hex(bit_xor(stamp) OVER () # stamp), 32, '0')::uuid FROM _month_stamps WHERE month = p_month
    );
$$;
GRANT EXECUTE ON FUNCTION _is_only_retired_since TO geotweets_reader;
