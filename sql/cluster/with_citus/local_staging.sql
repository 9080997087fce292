-- Citus would warn every connection that it cannot copy its temporary views to the workers.
ALTER FUNCTION _create_staging SET "citus.enable_ddl_propagation" = off;
ALTER PROCEDURE merge_hour SET "citus.enable_ddl_propagation" = off;
ALTER FUNCTION _run_as_owner SET "citus.enable_ddl_propagation" = off;
ALTER FUNCTION _survey_import SET "citus.enable_ddl_propagation" = off;
